data {
  int N;
  array[N] int career;
  vector[3] career_income;
}
parameters {
  vector[2] a;
  real<lower=0> b;
}
model {
  career ~ categorical_logit(append_row(a + b * career_income[1:2], 0));
  a ~ std_normal();
  b ~ normal(0, 0.5);
}
