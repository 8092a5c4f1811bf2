data {
  int N;
  array[N] int T;
  vector[N] P;
  matrix[N, N] X;
}
transformed data {
  matrix[N, N] squares = square(X);
  vector[N] log_P = log(P);
}
parameters {
  real<lower=0> a, b, g, etasq, rhosq;
  vector[N] z;
}
transformed parameters {
  vector[N] k = cholesky_decompose(add_diag(etasq * exp(-rhosq * squares), 0.01)) * z;
}
model {
  a ~ exponential(1);
  b ~ exponential(1);
  g ~ exponential(1);
  etasq ~ exponential(2);
  rhosq ~ exponential(0.5);
  z ~ std_normal();
  T ~ poisson_log(log(a / g) + b * log_P + k);
}
