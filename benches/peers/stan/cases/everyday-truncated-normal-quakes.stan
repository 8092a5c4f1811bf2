data {
  int N;
  vector[N] mag, depth;
}
transformed data {
  vector[N] x = depth / 100;
}
parameters {
  real<offset=4> a;
  real b;
  real<lower=0> sigma;
}
model {
  vector[N] mu = a + b * x;
  mag ~ normal(mu, sigma);
  target += -normal_lcdf(mu | 3.95, sigma);
  a ~ normal(4, 2);
  b ~ std_normal();
  sigma ~ exponential(1);
}
