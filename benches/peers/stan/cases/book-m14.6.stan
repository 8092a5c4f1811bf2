data {
  int N;
  vector[N] W, E, Q;
}
parameters {
  real aW, aE, bEW, bQE;
  corr_matrix[2] Rho;
  vector<lower=0>[2] Sigma;
}
model {
  // The pair as one outcome, and the other given it.
  real r = Rho[1, 2];
  vector[N] error = E - aE - bQE * Q;
  error ~ normal(0, Sigma[2]);
  W ~ normal(aW + bEW * E + r * Sigma[1] / Sigma[2] * error, Sigma[1] * sqrt(1 - square(r)));
  [aW, aE] ~ normal(0, 0.2);
  [bEW, bQE] ~ normal(0, 0.5);
  Rho ~ lkj_corr(2);
  Sigma ~ exponential(1);
}
