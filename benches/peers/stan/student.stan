// Written on the standardised residual, so that exp(log sigma) is not logged again.
data {
  int N;
  vector[N] x;
  vector[N] y;
}
transformed data {
  real sum_x = sum(x);
}
parameters {
  real a;
  real b;
  real g;
  real h;
}
model {
  vector[N] z = (y - (a + b * x)) .* exp(-g - h * x);
  target += -2.5 * sum(log1p(0.25 * square(z))) - N * g - h * sum_x;
  [a, b, g, h] ~ std_normal();
}
