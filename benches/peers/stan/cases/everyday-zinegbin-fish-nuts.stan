data {
  int N;
  array[N] int fish_caught;
  vector[N] camper, persons, child;
}
transformed data {
  array[N] int flag;
  for (n in 1:N) {
    flag[n] = fish_caught[n] > 0;
  }
  int K = sum(flag);
  array[N] int sorted = sort_indices_desc(flag);
  array[K] int some = sorted[1:K];
  array[N - K] int none = sorted[(K + 1):N];
}
parameters {
  real a, az, bz, bP, bC;
  real<lower=0> phi;
}
model {
  vector[N] odds = az + bz * child;
  vector[N] eta = a + bP * persons + bC * camper;
  fish_caught[some] ~ neg_binomial_2_log(eta[some], phi);
  vector[N - K] zero = -phi * log1p_exp(eta[none] - log(phi));
  target += sum(zero + log1p_exp(odds[none] - zero)) - sum(log1p_exp(odds));
  [a, az, bz] ~ normal(0, 3);
  [bP, bC] ~ normal(0, 2);
  phi ~ exponential(0.5);
}
