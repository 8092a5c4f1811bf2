data {
  int N;
  int K;
  matrix[N, K] X;
  array[N] int y;
}
parameters {
  real a;
  vector[K] b;
}
model {
  y ~ bernoulli_logit_glm(X, a, b);
  a ~ std_normal();
  b ~ std_normal();
}
