# Rscript survreg.R FILE ROWS: the best of three times, then the estimates, then their sds.
# FILE holds the times, the censoring codes and the predictors, one column after another.
library(survival)

args <- commandArgs(trailingOnly = TRUE)
table <- matrix(readBin(args[1], "double", file.size(args[1]) / 8), nrow = as.integer(args[2]))
outcome <- Surv(table[, 1], 1 - table[, 2])
X <- table[, -(1:2)]

best <- Inf
for (attempt in 1:3) {
  best <- min(best, system.time(fit <- survreg(outcome ~ X, y = FALSE))[["elapsed"]])
}
cat(format(c(best, coef(fit), log(fit$scale), sqrt(diag(vcov(fit)))), digits = 17))
