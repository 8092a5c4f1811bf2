data {
  int N;
  vector[N] time, c, w;
}
transformed data {
  vector[N] sound = w .* (1 + c) / 2;
  vector[N] cracked = w - sound;
  vector[N] log_time = log(time);
}
parameters {
  real<lower=0> shape, scale;
}
model {
  vector[N] hazard = exp(shape * (log_time - log(scale)));
  target += dot_product(cracked, log1m_exp(-hazard)) - dot_product(sound, hazard);
  shape ~ exponential(0.5);
  scale ~ lognormal(3, 2);
}
