# Writes adjusted.json from simulated patients. Run in this folder: Rscript adjusted.R
library(survival)
library(limma)
set.seed(1)
n <- 72
sheet <- data.frame(
  stage = sample(c("I", "II", "III"), n, TRUE), age = round(rnorm(n, 60, 10)),
  run = sample(c("r1", "r2", "r3"), n, TRUE)
)
risk <- 0.7 * (sheet$stage == "III") + (sheet$age - 60) / 20 + rnorm(n, 0, 0.6)
x <- 9 + matrix(rnorm(n * 8), n) * rep(seq(0.4, 1.8, 0.2), each = n) + outer(risk, c(1, -1, 0.5, rep(0, 5)))
x <- round(x + (sheet$run == "r2"), 2)
x[c(3, 11, 40), 2] <- NA
x[c(5, 6), 7] <- NA
death <- rexp(n, exp(risk) / 12)
leaving <- runif(n, 1, 30)
sheet$months <- ceiling(pmin(death, leaving))
sheet$died <- as.integer(death <= leaving)
sheet$size <- round(20 + risk + rnorm(n), 2)
sheet$two <- ifelse(risk + rnorm(n) > 0.2, "b", "a")
sheet$three <- as.character(cut(risk + rnorm(n), c(-9, -0.3, 0.8, 9), c("a", "b", "c")))
sheet$stage[c(2, 30)] <- NA
sheet$age[9] <- NA
kept <- complete.cases(sheet)
s <- sheet[kept, ]
each <- function(f) as.data.frame(t(apply(x[kept, ], 2, f)))

cox <- function(formula) each(function(v) {
  s$z <- v / sd(v, na.rm = TRUE)
  fit <- summary(coxph(formula, s, control = coxph.control(eps = 1e-11)))
  c(hazard_ratio = fit$conf.int[1, 1], low = fit$conf.int[1, 3], high = fit$conf.int[1, 4],
    statistic = fit$coefficients[1, 4], p_value = fit$coefficients[1, 5])
})
quantity <- each(function(v) {
  fit <- lm(size ~ v + stage + age + run, s)
  row <- unname(summary(fit)$coefficients[2, ])
  c(correlation = row[3] / sqrt(row[3]^2 + fit$df.residual), statistic = row[3], p_value = row[4])
})
two <- each(function(v) {
  fit <- lm(v ~ two + stage + age + run, s)
  row <- unname(c(summary(fit)$coefficients[2, ], confint(fit)[2, ]))
  c(log2_fold_change = row[1], low = row[5], high = row[6], statistic = row[3], p_value = row[4])
})
three <- function(transform) each(function(v) {
  test <- anova(lm(transform(v) ~ stage + age + run + three, s))["three", ]
  c(statistic = test$F, p_value = test$P)
})
moderated <- eBayes(lmFit(t(x[kept, ]), model.matrix(~ two + stage + age + run, s)))
# Per SD of all patients, so that the crude and adjusted ratios have one unit.
score <- x[kept, 1] / sqrt(mean((x[, 1] - mean(x[, 1]))^2))
jsonlite::write_json(list(
  x = x, sheet = sheet, cox = cox(Surv(months, died) ~ z + stage + age),
  cox_in_runs = cox(Surv(months, died) ~ z + stage + age + strata(run)),
  quantity = quantity, two = two, three = three(identity),
  ranks = three(function(v) rank(v, na.last = "keep")),
  moderated = data.frame(statistic = moderated$t[, 2], p_value = moderated$p.value[, 2]),
  martingale = unname(residuals(coxph(Surv(months, died) ~ stage + age + strata(run), s))),
  odds = unname(exp(confint.default(glm(two == "b" ~ score + stage + age + run, binomial, s))[2, ]))
), "adjusted.json", digits = I(9), dataframe = "columns", na = "null")
