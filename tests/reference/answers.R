# Writes draws.json and log-lik.json: what coda, posterior and loo make of the simulated samples
# that mod.rs also makes. Run it in this folder.

state <- 1
uniform <- function() {
  state <<- (state * 16807) %% 2147483647
  state / 2147483647
}
normals <- function(count) {
  replicate(count, sqrt(-2 * log(uniform())) * cos(2 * pi * uniform()))
}
autoregressive <- function(rho) as.numeric(stats::filter(normals(2000), rho, "recursive"))
save_as <- function(answers, file) {
  jsonlite::write_json(answers, file, digits = I(13), auto_unbox = TRUE, pretty = TRUE)
}

last_chain <- rep(c(0, 0, 0, 1), each = 500)
draws <- list(
  mixed = normals(2000),
  sticky = autoregressive(0.95),
  antithetic = autoregressive(-0.5),
  skewed = exp(normals(2000)),
  heavy = normals(2000) / normals(2000),
  shifted = normals(2000) + last_chain,
  wider = normals(2000) * (1 + 2 * last_chain),
  counts = floor(exp(1 + normals(2000) / 2))
)
save_as(lapply(draws, function(x) {
  chains <- matrix(x, 500, 4)
  hpdi <- function(prob) as.numeric(coda::HPDinterval(coda::mcmc(x), prob))
  central <- function(prob) unname(quantile(x, c(1 - prob, 1 + prob) / 2))
  list(
    mean = mean(x), sd = sd(x),
    hpdi_77 = hpdi(0.77), hpdi_89 = hpdi(0.89), pi_89 = central(0.89), pi_93 = central(0.93),
    rhat = posterior::rhat(chains), ess_bulk = posterior::ess_bulk(chains),
    ess_tail = posterior::ess_tail(chains), mcse_mean = posterior::mcse_mean(chains)
  )
}), "draws.json")

state <- 1
mu <- 0.3 * normals(1000)
sigma <- exp(0.15 * normals(1000))
log_lik <- sapply(c(normals(11), 4.5), function(y) dnorm(y, mu, sigma, log = TRUE))
psis <- suppressWarnings(loo::loo(log_lik, r_eff = 1))
estimates <- rbind(suppressWarnings(loo::waic(log_lik))$estimates, psis$estimates)
save_as(c(
  lapply(asplit(estimates, 1), as.numeric),
  list(pareto_k = psis$diagnostics$pareto_k, pointwise_elpd_loo = psis$pointwise[, "elpd_loo"])
), "log-lik.json")
