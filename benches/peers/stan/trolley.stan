data {
  int N;
  array[N] int R, E;
  vector[N] action, intention, contact;
}
parameters {
  real bA, bI, bC, bE;
  ordered[6] kappa;
  simplex[7] delta;
}
model {
  vector[8] education = bE * cumulative_sum(append_row(0, delta));
  bA ~ std_normal();
  bI ~ std_normal();
  bC ~ std_normal();
  bE ~ std_normal();
  kappa ~ normal(0, 1.5);
  delta ~ dirichlet(rep_vector(2, 7));
  R ~ ordered_logistic(education[E] + bA * action + bI * intention + bC * contact, kappa);
}
