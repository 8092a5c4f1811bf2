# mixed.R PACKAGE DATA FORMULA FAMILY FACTOR...: a fit with its covariance, timed, as JSON.
words <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(words[1], character.only = TRUE))
data <- read.csv(words[2])
formula <- as.formula(words[3])
family <- words[4]
for (name in words[-(1:4)]) data[[name]] <- factor(data[[name]])

fit <- function() {
  if (words[1] == "glmmTMB") {
    own <- if (family == "negativebinomial") nbinom2() else family
    found <- glmmTMB(formula, data, family = own)
    return(list(found, fixef(found)$cond, vcov(found)$cond))
  }
  found <- if (family == "gaussian") {
    lmer(formula, data, REML = FALSE, control = lmerControl(calc.derivs = FALSE))
  } else {
    glmer(formula, data, family = family, control = glmerControl(optimizer = "bobyqa"))
  }
  list(found, fixef(found), vcov(found))
}

times <- c()
while (length(times) < 2 || sum(times) < 1) {
  began <- Sys.time()
  result <- suppressWarnings(fit())
  times <- c(times, as.numeric(Sys.time() - began, units = "secs"))
}
cat(jsonlite::toJSON(digits = NA, list(
  seconds = min(times),
  mode = unname(result[[2]]),
  sd = unname(sqrt(diag(as.matrix(result[[3]])))),
  log_marginal = as.numeric(logLik(result[[1]]))
)))
