data {
  int N;
  vector[N] kicks, year;
}
transformed data {
  vector[N] x = (year - 1885) / 10;
}
parameters {
  real a, b;
}
model {
  vector[N] eta = a + b * x;
  target += dot_product(kicks, eta) - sum(log(expm1(exp(eta))));
  a ~ normal(0, 2);
  b ~ std_normal();
}
