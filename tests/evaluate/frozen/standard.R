# Writes standard.csv, a simulated cohort, and standard.json. Run it in this folder: Rscript standard.R
suppressMessages({library(survival); library(pROC)})
simulated <- function(seed, n = 150) {
  set.seed(seed)
  stage <- sample(c("I", "II", "III"), n, TRUE, c(0.25, 0.5, 0.25))
  a <- round(rnorm(n, 9 + 0.4 * (stage == "III")), 2)
  b <- round(rnorm(n, 7, 1.5), 2)
  age <- round(rnorm(n, 60, 10))
  risk <- 0.8 * (a - 9) - 0.4 * (b - 7) + 0.03 * (age - 60) + 0.6 * (stage == "III")
  death <- ceiling(rexp(n, exp(risk) / 50))
  end <- sample(20:110, n, TRUE)
  stage[1:7] <- NA
  data.frame(sample = sprintf("s%d_%03d", seed, 1:n), a, b, age, stage,
             sex = sample(c("female", "male"), n, TRUE, c(0.4, 0.6)),
             months = pmin(death, end), died = as.integer(death <= end),
             diagnosis = ifelse(runif(n) < plogis(risk), "cancer", "healthy"),
             size = round(20 + 3 * risk + rnorm(n, 0, 4), 1))
}
write.csv(rbind(simulated(1), simulated(2)), "standard.csv", row.names = FALSE, na = "", quote = FALSE)

d <- simulated(2)
per_sd <- function(x) (x - mean(x)) / sqrt(mean((x - mean(x))^2))
d <- transform(d, za = per_sd(a), zb = per_sd(b), raw = 0.8 * a - 0.4137 * b, case = diagnosis == "cancer",
               stage = relevel(factor(stage), "II"), sex = relevel(factor(sex), "male"))
d$score <- per_sd(d$raw)
# Each term's estimate, limits and p-value.
cox <- function(terms) {
  fit <- summary(coxph(reformulate(terms, "Surv(months, died)"), d))
  unname(cbind(fit$conf.int[, c(1, 3, 4), drop = FALSE], fit$coefficients[, 5]))
}
logistic <- function(terms) {
  fit <- glm(reformulate(terms, "case"), binomial, d, control = list(epsilon = 1e-14))
  unname(cbind(exp(cbind(coef(fit), confint.default(fit))), coef(summary(fit))[, 4])[-1, , drop = FALSE])
}
linear <- function(terms) {
  fit <- lm(reformulate(terms, "size"), d)
  unname(cbind(coef(fit), confint(fit), coef(summary(fit))[, 4])[-1, , drop = FALSE])
}
clinical <- c("age", "sex", "stage")
tables <- lapply(list(survival = cox, classes = logistic, quantity = linear), function(model) list(
  marker_crude = rbind(model("za"), model("zb")),
  marker_adjusted = rbind(model(c("za", clinical))[1, ], model(c("zb", clinical))[1, ]),
  marker_joint = model(c("za", "zb")),
  crude = do.call(rbind, lapply(c("score", clinical), model)),
  adjusted = model(c("score", clinical))
))

auc <- function(x) as.numeric(ci.auc(roc(d$case, x, direction = "<", quiet = TRUE)))[c(2, 1, 3)]
model <- coxph(Surv(months, died) ~ raw + age + sex + stage, d)
patient <- data.frame(raw = 5, age = 70, sex = "female", stage = "III")
d$high <- d$raw > 4.401
jsonlite::write_json(c(tables, list(
  auc = rbind(auc(d$a), auc(-d$b)),
  c_index = c(concordance(Surv(months, died) ~ a, d, reverse = TRUE)$concordance,
              concordance(Surv(months, died) ~ b, d)$concordance),
  fold_change = 2^c(diff(tapply(d$a, d$case, mean)), diff(tapply(d$b, d$case, mean))),
  association = c(cor.test(d$score, d$age, method = "spearman", exact = FALSE)$p.value,
                  kruskal.test(score ~ sex, d)$p.value, kruskal.test(score ~ stage, d)$p.value),
  log_rank = sapply(c("I", "II", "III"), function(level)
    survdiff(Surv(months, died) ~ high, d[which(d$stage == level), ])$pvalue),
  patient_survival = summary(survfit(model, patient, ctype = 1), times = c(12, 36, 60))$surv
)), "standard.json", digits = 8)
