data {
  int N;
  array[N] int y;
  vector[N] influence, contact, tower, w;
}
transformed data {
  matrix[N, 3] X = append_col(append_col(influence, contact), tower);
}
parameters {
  real bI, bC, bT;
  ordered[2] cuts;
}
model {
  vector[N] eta = X * [bI, bC, bT]';
  for (n in 1:N) {
    target += w[n] * ordered_logistic_lpmf(y[n] | eta[n], cuts);
  }
  [bI, bC, bT] ~ std_normal();
  cuts ~ normal(0, 3);
}
