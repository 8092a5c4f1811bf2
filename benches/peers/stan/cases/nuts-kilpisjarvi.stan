data {
  int N;
  vector[N] x, y;
}
parameters {
  real alpha, beta;
  real<lower=0> sigma;
}
model {
  y ~ normal(alpha + beta * x, sigma);
  alpha ~ normal(9.3129032, 100);
  beta ~ normal(0, 0.033333333);
}
