data {
  int N;
  vector[N] K, B, M;
}
transformed data {
  array[12] int gaps;
  {
    int found = 0;
    for (n in 1:N) {
      if (is_nan(B[n])) {
        found += 1;
        gaps[found] = n;
      }
    }
  }
}
parameters {
  real a, muB, muM, bB, bM;
  real<lower=0> sigma;
  corr_matrix[2] Rho_BM;
  vector<lower=0>[2] Sigma_BM;
  vector[12] B_impute;
}
model {
  real r = Rho_BM[1, 2];
  vector[N] filled = B;
  filled[gaps] = B_impute;
  K ~ normal(a + bB * filled + bM * M, sigma);
  // The pair as one outcome, and the other given it.
  M ~ normal(muM, Sigma_BM[1]);
  filled ~ normal(muB + r * Sigma_BM[2] / Sigma_BM[1] * (M - muM),
                  Sigma_BM[2] * sqrt(1 - square(r)));
  [a, muB, muM, bB, bM] ~ normal(0, 0.5);
  sigma ~ exponential(1);
  Rho_BM ~ lkj_corr(2);
  Sigma_BM ~ exponential(1);
}
