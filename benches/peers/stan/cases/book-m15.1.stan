data {
  int N;
  vector[N] D_obs, D_sd, M, A;
}
parameters {
  real a, bA, bM;
  real<lower=0> sigma;
  vector[N] D_true;
}
model {
  D_obs ~ normal(D_true, D_sd);
  D_true ~ normal(a + bA * A + bM * M, sigma);
  a ~ normal(0, 0.2);
  [bA, bM] ~ normal(0, 0.5);
  sigma ~ exponential(1);
}
