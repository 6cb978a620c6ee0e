data {
  int n;
  matrix[n, 3] x;
  array[n] int y;
}
parameters {
  vector[3] beta;
}
model {
  beta ~ std_normal();
  y ~ bernoulli_logit_glm(x, 0, beta);
}
