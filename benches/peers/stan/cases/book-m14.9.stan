data {
  int N;
  vector[N] M, B, G;
  matrix[N, N] Imat;
}
transformed data {
  // The covariance's shape is known, so the data are whitened once.
  matrix[N, N] L = cholesky_decompose(Imat);
  vector[N] y = mdivide_left_tri_low(L, B);
  matrix[N, 3] X = mdivide_left_tri_low(L, append_col(ones_vector(N), append_col(M, G)));
}
parameters {
  real a, bM, bG;
  real<lower=0> sigma_sq;
}
model {
  y ~ normal_id_glm(X, 0, [a, bM, bG]', sqrt(sigma_sq));
  a ~ std_normal();
  [bM, bG] ~ normal(0, 0.5);
  sigma_sq ~ exponential(1);
}
