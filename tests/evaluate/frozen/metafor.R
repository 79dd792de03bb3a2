# Writes metafor.json. Run it in this folder: Rscript metafor.R
set.seed(1)
cases <- lapply(1:28, function(case) {
  k <- 2 + case %% 7
  v <- round(exp(runif(k, -6, 0)), 5)
  y <- round(rnorm(k, 1, sqrt(v + c(0, 0.05, 0.5, 4)[1 + case %% 4])), 4)
  fit <- metafor::rma(y, v, method = "REML", test = "adhoc",
                      control = list(threshold = 1e-12, stepadj = 0.5, maxiter = 10000))
  new <- if (k > 2) predict(fit, pi.type = "riley") else list(pi.lb = NA, pi.ub = NA)
  list(estimates = y, variances = v, estimate = fit$b[1], error = fit$se, low = fit$ci.lb,
       high = fit$ci.ub, p_value = fit$pval, tau2 = fit$tau2, i2 = fit$I2 / 100,
       prediction_low = new$pi.lb, prediction_high = new$pi.ub)
})
frozen <- list(metafor = as.character(packageVersion("metafor")), cases = cases)
writeLines(jsonlite::toJSON(frozen, auto_unbox = TRUE, digits = 10, na = "null"), "metafor.json")
