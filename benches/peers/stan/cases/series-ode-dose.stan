functions {
  vector rate(real t, vector C, real k_a, real K_m, real V_m, real D, real V) {
    return [(D * k_a * exp(-k_a * t) - V_m * C[1] / (K_m + C[1])) / V]';
  }
}
data {
  int N;
  real D, V;
  array[N] real times;
  vector[N] C_hat;
}
parameters {
  real<lower=0> k_a, K_m, V_m, sigma;
}
model {
  array[N] vector[1] C = ode_rk45(rate, [0]', 0, times, k_a, K_m, V_m, D, V);
  C_hat ~ lognormal(log(C[ : , 1]), sigma);
  [k_a, K_m, V_m, sigma] ~ cauchy(0, 1);
}
