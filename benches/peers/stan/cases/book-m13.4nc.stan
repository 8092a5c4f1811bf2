data {
  int N;
  array[N] int pulled_left, actor, block_id, treatment;
}
parameters {
  vector[7] z;
  vector[6] x;
  vector[4] b;
  real a_bar;
  real<lower=0> sigma_a, sigma_g;
}
transformed parameters {
  vector[7] a = a_bar + z * sigma_a;
  vector[6] g = x * sigma_g;
}
model {
  pulled_left ~ bernoulli_logit(a[actor] + g[block_id] + b[treatment]);
  b ~ normal(0, 0.5);
  z ~ std_normal();
  x ~ std_normal();
  a_bar ~ normal(0, 1.5);
  [sigma_a, sigma_g] ~ exponential(1);
}
