// The sampler sees the line's level at the mean weight, which is nearly independent of
// the slope. The change from alpha is a shear, so it needs no Jacobian.
data {
  int N;
  vector[N] height;
  vector[N] weight;
}
transformed data {
  real mean_weight = mean(weight);
  real mean_height = mean(height);
  matrix[N, 1] centred = to_matrix(weight - mean_weight);
}
parameters {
  real<offset=mean_height> level;
  real beta;
  real<lower=0, upper=50> sigma;
}
transformed parameters {
  real alpha = level - beta * mean_weight;
}
model {
  height ~ normal_id_glm(centred, level, [beta]', sigma);
  alpha ~ normal(0, 10);
  beta ~ normal(0, 10);
}
