data {
  int N;
  vector[N] time, c, age, female;
}
transformed data {
  matrix[N, 2] X = append_col(age - 60, female);
  vector[N] event = 1 - c;
  vector[N] log_time = log(time);
  real events = sum(event);
}
parameters {
  real<offset=5> a;
  real bA, bF;
  real<lower=0> shape;
}
model {
  vector[N] z = shape * (log_time - a - X * [bA, bF]');
  target += events * log(shape) + dot_product(event, z) - sum(exp(z));
  a ~ normal(5, 3);
  [bA, bF] ~ std_normal();
  shape ~ exponential(0.5);
}
