data {
  int N;
  vector[N] waiting;
}
parameters {
  real<lower=0, upper=1> w;
  real<offset=50> m1;
  real<offset=85> m2;
  real<lower=0> s1, s2;
}
model {
  for (n in 1:N) {
    target += log_mix(w, normal_lpdf(waiting[n] | m1, s1), normal_lpdf(waiting[n] | m2, s2));
  }
  w ~ beta(2, 2);
  [m1, m2] ~ normal([50, 85], 5);
  [s1, s2] ~ lognormal(2, 0.5);
}
