data {
  int N;
  vector[N] durable, age, quant;
  array[N] int c;
}
transformed data {
  int K = sum(abs(c));
  array[N] int sorted = sort_indices_desc(abs(c));
  array[K] int below = sorted[1:K];
  array[N - K] int exact = sorted[(K + 1):N];
  matrix[N, 2] X = append_col(age - 45, (quant - 240) / 10);
}
parameters {
  real a, bA, bQ;
  real<lower=0> sigma;
}
model {
  vector[N] mu = a + X * [bA, bQ]';
  durable[exact] ~ normal(mu[exact], sigma);
  target += normal_lcdf(durable[below] | mu[below], sigma);
  a ~ normal(0, 10);
  [bA, bQ] ~ normal(0, 2);
  sigma ~ exponential(0.2);
}
