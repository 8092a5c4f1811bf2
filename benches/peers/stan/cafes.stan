// Centred, since each cafe has ample data, and with the pairs written as conditionals.
data {
  int N;
  array[N] int cafe;
  vector[N] afternoon, wait;
}
parameters {
  real a, b;
  real<lower=0> sigma;
  vector<lower=0>[2] sigma_cafe;
  real<lower=-1, upper=1> r;
  vector[20] a_cafe, b_cafe;
}
model {
  a ~ normal(5, 2);
  b ~ normal(-1, 0.5);
  sigma ~ exponential(1);
  sigma_cafe ~ exponential(1);
  target += log1m(square(r));
  a_cafe ~ normal(a, sigma_cafe[1]);
  b_cafe ~ normal(b + r * sigma_cafe[2] / sigma_cafe[1] * (a_cafe - a), sigma_cafe[2] * sqrt(1 - square(r)));
  wait ~ normal(a_cafe[cafe] + b_cafe[cafe] .* afternoon, sigma);
}
generated quantities {
  matrix[2, 2] Rho = [[1, r], [r, 1]];
}
