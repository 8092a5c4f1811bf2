data {
  int N;
  vector[N] diabetic, glu, bmi, ped;
}
transformed data {
  vector[N] side = 2 * diabetic - 1;
  row_vector[3] centre = [mean(glu), mean(bmi), mean(ped)];
  matrix[N, 3] X = append_col(append_col(glu, bmi), ped) - rep_matrix(centre, N);
}
parameters {
  real level;
  real<multiplier=0.01> bG, bB;
  real bP;
}
transformed parameters {
  real a = level - centre * [bG, bB, bP]';
}
model {
  target += std_normal_lcdf(side .* (level + X * [bG, bB, bP]'));
  a ~ normal(0, 10);
  [bG, bB, bP] ~ normal(0, 2);
}
