data {
  int N;
  vector[N] y, se;
}
parameters {
  vector[N] z;
  real mu;
  real<lower=0> tau;
}
transformed parameters {
  vector[N] theta = mu + tau * z;
}
model {
  y ~ normal(theta, se);
  z ~ std_normal();
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
}
