data {
  int N;
  vector[N] B, M, G;
  matrix[N, N] X;
}
parameters {
  real a, bM, bG;
  real<lower=0> etasq, rhosq;
}
model {
  a ~ std_normal();
  bM ~ normal(0, 0.5);
  bG ~ normal(0, 0.5);
  etasq ~ normal(1, 0.25);
  rhosq ~ normal(3, 0.25);
  B ~ multi_normal_cholesky(a + bM * M + bG * G, cholesky_decompose(add_diag(etasq * exp(-rhosq * X), 0.01)));
}
