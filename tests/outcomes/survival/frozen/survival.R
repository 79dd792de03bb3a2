# Writes survival.json from simulated patients. Run in this folder: Rscript survival.R
library(survival)
set.seed(1)
case <- function(n, digits, censoring, n_strata = 1, weighted = FALSE) {
  x <- round(cbind(rnorm(n), rbinom(n, 1, 0.4), rnorm(n, 60, 10)), 1)
  failure <- rexp(n, exp(0.7 * x[, 1] + 0.5 * x[, 2]) / 5)
  leaving <- rexp(n, censoring / 5)
  time <- round(pmin(failure, leaving), digits)
  event <- as.integer(failure <= leaving)
  stratum <- sample(n_strata, n, replace = TRUE) - 1
  weight <- if (weighted) sample(c(1, 0.5, 0.25), n, replace = TRUE) else rep(1, n)
  y <- Surv(time, event)
  fit <- coxph(y ~ x[, 1] + x[, 2] + x[, 3] + strata(stratum), weights = weight, robust = FALSE,
               control = coxph.control(eps = 1e-11))
  alone <- lapply(1:3, function(j) coxph(y ~ x[, j] + strata(stratum), weights = weight, robust = FALSE))
  harrell <- concordance(y ~ x[, 1] + strata(stratum), weights = weight, reverse = TRUE)
  curve <- survfit(y ~ 1, weights = weight, conf.type = "log-log", robust = FALSE)
  horizon <- unname(quantile(time, 0.6, type = 1))
  passed_on <- rttright(y ~ 1, times = horizon + 1e-6)
  known <- passed_on > 0
  failed <- (time <= horizon)[known] + 0
  breslow <- coxph(y ~ x[, 1], weights = weight, ties = "breslow", robust = FALSE)
  list(
    x = x, time = time, event = event, stratum = stratum, weight = weight,
    c = harrell$concordance, c_variance = harrell$var,
    coefficients = unname(coef(fit)), covariance = unname(vcov(fit)), log_likelihood = fit$loglik,
    alone = sapply(alone, function(one) unname(c(coef(one), sqrt(vcov(one)), one$score))),
    proportional = unname(cox.zph(fit)$table[1:3, "p"]),
    curve = list(time = curve$time, at_risk = curve$n.risk, survival = curve$surv,
                 low = curve$lower, high = curve$upper),
    median = unname(quantile(curve, 0.5)$quantile),
    follow_up = unname(quantile(survfit(Surv(time, 1 - event) ~ 1, weights = weight), 0.5)$quantile),
    log_rank = survdiff(y ~ x[, 2] + strata(stratum))$chisq,
    horizon = horizon,
    auc = concordance(failed ~ x[known, 1], weights = passed_on[known])$concordance,
    slope = unname(coef(breslow)),
    baseline = with(basehaz(breslow, centered = FALSE), hazard[findInterval(horizon, time)])
  )
}
frozen <- list(
  version = paste("survival", packageVersion("survival")),
  plain = case(60, 4, 0.3),
  tied = case(80, 0, 0.5),
  heavily_censored = case(90, 1, 4),
  stratified = case(90, 0, 0.5, n_strata = 3),
  weighted = case(80, 0, 0.5, n_strata = 2, weighted = TRUE)
)
json <- function(x) {
  join <- function(parts, marks) paste0(marks[1], paste(parts, collapse = ","), marks[2])
  if (is.list(x)) return(join(paste0('"', names(x), '":', sapply(x, json)), c("{", "}")))
  if (is.matrix(x)) return(join(apply(x, 1, json), c("[", "]")))
  if (is.character(x)) return(paste0('"', x, '"'))
  numbers <- ifelse(is.na(x), "null", sprintf("%.11g", as.numeric(x)))
  if (length(x) == 1) numbers else join(numbers, c("[", "]"))
}
writeLines(json(frozen), "survival.json")
