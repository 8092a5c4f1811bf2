data {
  int N;
  vector[N] earn, height;
}
parameters {
  real b1, b2;
  real<lower=0> sigma;
}
model {
  earn ~ normal(b1 + b2 * height, sigma);
}
