// The households are centred and the dyads are not, as in the book.
data {
  int N;
  array[N] int hidA, hidB, giftsAB, giftsBA;
}
parameters {
  real a;
  vector<lower=0>[2] sigma_gr;
  real<lower=0> sigma_d;
  real<lower=-1, upper=1> r_gr, r_d;
  vector[25] give, take;
  vector[N] z1, z2;
}
model {
  a ~ std_normal();
  sigma_gr ~ exponential(1);
  sigma_d ~ exponential(1);
  target += 3 * log1m(square(r_gr)) + 7 * log1m(square(r_d));
  give ~ normal(0, sigma_gr[1]);
  take ~ normal(r_gr * sigma_gr[2] / sigma_gr[1] * give, sigma_gr[2] * sqrt(1 - square(r_gr)));
  z1 ~ std_normal();
  z2 ~ std_normal();
  giftsAB ~ poisson_log(a + give[hidA] + take[hidB] + sigma_d * z1);
  giftsBA ~ poisson_log(a + give[hidB] + take[hidA] + sigma_d * r_d * z1 + sigma_d * sqrt(1 - square(r_d)) * z2);
}
generated quantities {
  matrix[2, 2] Rho_gr = [[1, r_gr], [r_gr, 1]];
  matrix[2, 2] L_d = [[1, 0], [r_d, sqrt(1 - square(r_d))]];
  matrix[25, 2] gr = append_col(give, take);
}
