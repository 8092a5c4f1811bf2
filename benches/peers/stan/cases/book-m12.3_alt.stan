data {
  int N;
  array[N] int y;
}
transformed data {
  array[N] int flag;
  for (n in 1:N) {
    flag[n] = y[n] > 0;
  }
  int K = sum(flag);
  array[K] int counts = sort_desc(y)[1:K];
}
parameters {
  real ap, al;
}
model {
  target += K * log1m_inv_logit(ap) + (N - K) * log_mix(inv_logit(ap), 0, -exp(al));
  counts ~ poisson_log(al);
  ap ~ normal(-1.5, 1);
  al ~ normal(1, 0.5);
}
