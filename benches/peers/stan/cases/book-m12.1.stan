data {
  array[12] int A, N, gid;
}
parameters {
  vector[2] a;
  real<lower=0> phi;
}
transformed parameters {
  real theta = phi + 2;
}
model {
  vector[12] p = inv_logit(a)[gid];
  A ~ beta_binomial(N, p * theta, (1 - p) * theta);
  a ~ normal(0, 1.5);
  phi ~ exponential(1);
}
