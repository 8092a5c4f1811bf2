data {
  int N;
  vector[N] A, D_obs, D_sd, M_obs, M_sd;
}
parameters {
  real a, bA, bM;
  real<lower=0> sigma;
  vector[N] z, M_true;
}
transformed parameters {
  vector[N] D_true = a + bA * A + bM * M_true + sigma * z;
}
model {
  a ~ normal(0, 0.2);
  bA ~ normal(0, 0.5);
  bM ~ normal(0, 0.5);
  sigma ~ exponential(1);
  z ~ std_normal();
  M_true ~ std_normal();
  M_obs ~ normal(M_true, M_sd);
  D_obs ~ normal(D_true, D_sd);
}
