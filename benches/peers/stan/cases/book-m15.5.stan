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
  real a, nu, bB, bM;
  real<lower=0> sigma_B, sigma;
  vector[12] B_impute;
}
model {
  vector[N] filled = B;
  filled[gaps] = B_impute;
  K ~ normal(a + bB * filled + bM * M, sigma);
  filled ~ normal(nu, sigma_B);
  [a, nu, bB, bM] ~ normal(0, 0.5);
  [sigma_B, sigma] ~ exponential(1);
}
