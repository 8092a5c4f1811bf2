data {
  int N;
  vector[N] days_to_event, adopted;
  array[N] int color_id;
}
parameters {
  vector[2] a;
}
model {
  target += -dot_product(adopted, a[color_id]) - dot_product(days_to_event, exp(-a)[color_id]);
  a ~ std_normal();
}
