data {
  int N;
  vector[N] score, hs, iq;
}
transformed data {
  matrix[N, 3] X = append_col(append_col(hs, iq), hs .* iq);
}
parameters {
  real b1, b2, b3, b4;
  real<lower=0> sigma;
}
model {
  score ~ normal_id_glm(X, b1, [b2, b3, b4]', sigma);
  sigma ~ cauchy(0, 2.5);
}
