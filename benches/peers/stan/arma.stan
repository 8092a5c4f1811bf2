data {
  int N;
  vector[N] y;
}
parameters {
  real mu;
  real phi;
  real theta;
  real<lower=0> sigma;
}
model {
  vector[N] shock = y - mu - phi * append_row(mu, y[1:(N - 1)]);
  for (t in 2:N) {
    shock[t] -= theta * shock[t - 1];
  }
  shock ~ normal(0, sigma);
  mu ~ normal(0, 10);
  [phi, theta] ~ normal(0, 2);
  sigma ~ cauchy(0, 2.5);
}
