data {
  array[48] int S, N;
}
parameters {
  vector[48] a;
  real a_bar;
  real<lower=0> sigma;
}
model {
  S ~ binomial_logit(N, a);
  a ~ normal(a_bar, sigma);
  a_bar ~ normal(0, 1.5);
  sigma ~ exponential(1);
}
