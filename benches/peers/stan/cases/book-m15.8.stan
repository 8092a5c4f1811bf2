data {
  int N;
  array[N] int notes, cat, RC;
}
transformed data {
  int K = sum(RC);
  array[N] int sorted = sort_indices_desc(RC);
  array[K] int unknown = sorted[1:K];
  array[N - K] int known = sorted[(K + 1):N];
}
parameters {
  real a, b;
  real<lower=0, upper=1> k;
}
model {
  notes[known] ~ poisson_log(a + b * to_vector(cat[known]));
  cat[known] ~ bernoulli(k);
  for (n in unknown) {
    target += log_mix(k, poisson_log_lupmf(notes[n] | a + b), poisson_log_lupmf(notes[n] | a));
  }
  a ~ std_normal();
  b ~ normal(0, 0.5);
  k ~ beta(2, 2);
}
