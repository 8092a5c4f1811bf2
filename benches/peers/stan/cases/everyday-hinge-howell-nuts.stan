data {
  int N;
  vector[N] height, age;
}
parameters {
  real<offset=70> a;
  real b, d;
  real<offset=20> k;
  real<lower=0> sigma;
}
model {
  height ~ normal(a + b * age + d * fmax(age - k, 0), sigma);
  a ~ normal(70, 30);
  [b, d] ~ normal(0, 10);
  k ~ normal(20, 10);
  sigma ~ exponential(0.1);
}
