data {
  int N;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> alpha0;
  real<lower=0, upper=1> alpha1;
  real<lower=0, upper=1 - alpha1> beta1;
}
model {
  vector[N] v = append_row(0.25, alpha0 + alpha1 * square(y[1:(N - 1)] - mu));
  for (t in 2:N) {
    v[t] += beta1 * v[t - 1];
  }
  y ~ normal(mu, sqrt(v));
}
