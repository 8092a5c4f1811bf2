data {
  int N;
  array[N] int y, majority_first;
}
transformed data {
  array[N] int cell;
  for (n in 1:N) {
    cell[n] = y[n] + 3 * majority_first[n];
  }
}
parameters {
  simplex[5] p;
}
model {
  vector[6] chance = p[4] / 3 + [p[3], p[1], p[2] + p[5], p[3], p[1] + p[5], p[2]]';
  target += log(chance)[cell];
  p ~ dirichlet(rep_vector(4, 5));
}
