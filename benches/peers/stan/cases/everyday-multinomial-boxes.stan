data {
  int N;
  array[N] int y;
  vector[N] age, majority_first;
}
transformed data {
  matrix[N, 2] X = append_col(age - 8, majority_first);
}
parameters {
  real a2, a3, bA2, bA3, bM2, bM3;
}
model {
  y ~ categorical_logit_glm(X, [0, a2, a3]', [[0, bA2, bA3], [0, bM2, bM3]]);
  [a2, a3] ~ normal(0, 2);
  [bA2, bA3, bM2, bM3] ~ std_normal();
}
