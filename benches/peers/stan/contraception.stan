// Non-centred, with one look-up a row: the rural cells come first, then the urban ones.
data {
  int N;
  array[N] int use;
  array[N] int district;
  array[N] int urban;
}
transformed data {
  int D = max(district);
  array[N] int cell;
  for (n in 1 : N) {
    cell[n] = district[n] + D * urban[n];
  }
}
parameters {
  vector[D] z_a;
  vector[D] z_b;
  real a_bar;
  real b_bar;
  real<lower=0> sigma_a;
  real<lower=0> sigma_b;
}
transformed parameters {
  vector[D] a = a_bar + sigma_a * z_a;
  vector[D] b = b_bar + sigma_b * z_b;
}
model {
  use ~ bernoulli_logit(append_row(a, a + b)[cell]);
  z_a ~ std_normal();
  z_b ~ std_normal();
  a_bar ~ std_normal();
  b_bar ~ std_normal();
  sigma_a ~ exponential(1);
  sigma_b ~ exponential(1);
}
