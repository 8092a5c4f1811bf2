// The forward algorithm with no logarithm in its loop. stanli lacks `hmm_marginal`.
data {
  int N;
  vector[N] y;
}
parameters {
  simplex[2] theta1;
  simplex[2] theta2;
  ordered[2] mu;
}
model {
  vector[N] low = exp(-0.5 * square(y - mu[1]));
  vector[N] high = exp(-0.5 * square(y - mu[2]));
  vector[N] density;
  real chance = 0.5;
  for (t in 1:N) {
    real joint = chance * low[t];
    density[t] = joint + (1 - chance) * high[t];
    chance = theta2[1] + (theta1[1] - theta2[1]) * joint / density[t];
  }
  target += sum(log(density));
  mu ~ normal([3, 10]', 1);
}
