// y ~ normal(beta * x, cv * |x|), divided through by x to save a logarithm in each row.
data {
  int N;
  vector[N] x;
  vector[N] y;
}
transformed data {
  vector[N] ratio = y ./ x;
}
parameters {
  real beta;
  real<lower=0> cv;
}
model {
  ratio ~ normal(beta, cv);
  beta ~ std_normal();
  cv ~ cauchy(0, 1);
}
