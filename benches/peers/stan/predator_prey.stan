// The tolerances are posteriordb's, which are looser than Stan's defaults and than the crate's.
functions {
  vector rates(real t, vector z, real birth, real death, real eaten, real fed) {
    return [z[1] * (birth - eaten * z[2]), z[2] * (fed * z[1] - death)]';
  }
}
data {
  int N;
  array[N] real t;
  vector[N] hare;
  vector[N] lynx;
}
parameters {
  real<lower=0> birth;
  real<lower=0> death;
  real<lower=0> eaten;
  real<lower=0> fed;
  vector<lower=0>[2] start;
  vector<lower=0>[2] sigma;
}
model {
  array[N] vector[2] z;
  z[1] = start;
  z[2:N] = ode_rk45_tol(rates, start, 0, t[2:N], 1e-5, 1e-3, 500, birth, death, eaten, fed);
  hare ~ lognormal(log(z[:, 1]), sigma[1]);
  lynx ~ lognormal(log(z[:, 2]), sigma[2]);
  [birth, death] ~ normal(1, 0.5);
  [eaten, fed] ~ normal(0.05, 0.05);
  start ~ lognormal(log(10), 1);
  sigma ~ lognormal(-1, 1);
}
