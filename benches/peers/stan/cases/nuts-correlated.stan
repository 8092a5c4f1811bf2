data {
  int N;
  matrix[N, 5] X;
  vector[N] y;
}
parameters {
  vector[5] beta;
  real<lower=0> sigma;
}
model {
  y ~ normal_id_glm(X, 0, beta, sigma);
  beta ~ normal(0, 10);
  sigma ~ normal(0, 10);
}
