data {
  int N;
  vector[N] u, v;
}
parameters {
  simplex[2] theta1, theta2;
  positive_ordered[2] phi, lambda;
}
model {
  vector[N] first = phi[1] * lambda[1] * exp(-phi[1] * u - lambda[1] * v);
  vector[N] second = phi[2] * lambda[2] * exp(-phi[2] * u - lambda[2] * v);
  // The forward algorithm, with the chance of the first state scaled at each row.
  vector[N] total;
  real ahead = 0.5;
  for (n in 1:N) {
    real joint = ahead * first[n];
    total[n] = joint + (1 - ahead) * second[n];
    ahead = theta2[1] + (theta1[1] - theta2[1]) * joint / total[n];
  }
  target += log(total);
  theta1 ~ dirichlet([4, 2]');
  theta2 ~ dirichlet([2, 4]');
  phi ~ normal([0, 3], 1);
  lambda ~ normal([0, 3], 1);
}
