data {
  int N;
  array[N] int L, tid, actor, block_id;
}
transformed data {
  array[N] int by_actor, by_block;
  for (n in 1:N) {
    by_actor[n] = actor[n] + 7 * (tid[n] - 1);
    by_block[n] = block_id[n] + 6 * (tid[n] - 1);
  }
}
parameters {
  vector[4] g;
  vector<lower=0>[4] sigma_actor, sigma_block;
  cholesky_factor_corr[4] L_actor, L_block;
  matrix[4, 7] z_actor;
  matrix[4, 6] z_block;
}
transformed parameters {
  matrix[7, 4] alpha = (diag_pre_multiply(sigma_actor, L_actor) * z_actor)';
  matrix[6, 4] beta = (diag_pre_multiply(sigma_block, L_block) * z_block)';
}
model {
  g ~ std_normal();
  sigma_actor ~ exponential(1);
  sigma_block ~ exponential(1);
  L_actor ~ lkj_corr_cholesky(2);
  L_block ~ lkj_corr_cholesky(2);
  to_vector(z_actor) ~ std_normal();
  to_vector(z_block) ~ std_normal();
  L ~ bernoulli_logit(g[tid] + to_vector(alpha)[by_actor] + to_vector(beta)[by_block]);
}
