# Writes ranking.json from simulated values. Run in this folder: Rscript ranking.R
library(limma)
set.seed(1)
simulate <- function(y, spread, patient = seq_along(y)) {
  x <- sapply(spread, function(s) {
    rnorm(length(y), 8 + rnorm(1) * y, s * (1 + y / 4)) + rnorm(max(patient), 0, s)[patient]
  })
  round(x * 4) / 4 # ties, and differences that are exact
}
each <- function(x, test) {
  results <- apply(x, 2, function(v) unlist(test(v)[c("statistic", "p.value")]))
  list(statistic = unname(results[1, ]), p = unname(results[2, ]))
}
moderated <- function(x, design, columns) {
  fit <- eBayes(lmFit(t(x), design))[, columns]
  if (length(columns) == 1) return(list(statistic = c(fit$t), p = c(fit$p.value)))
  if (!anyNA(x)) return(list(statistic = fit$F, p = fit$F.p.value))
  # With gaps limma's own F is an approximation, so divide the exact mean square by its variance.
  f <- apply(x, 2, function(v) anova(lm(v ~ design[, columns]))$`Mean Sq`[1]) / fit$s2.post
  list(statistic = f, p = pf(f, length(columns), fit$df.total, lower.tail = FALSE))
}
on_ranks <- function(...) {
  p <- wilcox.test(..., exact = FALSE)$p.value
  above <- wilcox.test(..., exact = FALSE, correct = FALSE, alternative = "greater")$p.value < 0.5
  list(statistic = qnorm(p / 2, lower.tail = !above), p.value = p)
}

unpaired <- function(sizes, gaps = 0) {
  y <- rep(seq_along(sizes) - 1, sizes)
  x <- simulate(y, exp(rnorm(16, 0, 0.6)))
  x[sample(length(x), gaps)] <- NA
  two <- length(sizes) == 2
  list(
    x = x, y = y,
    welch = each(x, function(v) if (two) t.test(v[y == 1], v[y == 0]) else oneway.test(v ~ y)),
    moderated = moderated(x, model.matrix(~ factor(y)), 2:length(sizes)),
    wilcoxon = each(x, function(v) if (two) on_ranks(v[y == 1], v[y == 0]) else kruskal.test(v, y))
  )
}

paired <- function(k, n) {
  y <- rep(seq_len(k) - 1, each = n)
  patient <- rep(seq_len(n), k)
  x <- simulate(y, exp(rnorm(16, 0, 0.6)), patient)
  repeated <- function(v) {
    table <- anova(lm(matrix(v, n) ~ 1), X = ~1, test = "Spherical")
    list(statistic = table$F[1], p.value = table$`G-G Pr`[1])
  }
  list(
    x = x, y = y,
    welch = each(x, function(v) {
      if (k == 2) t.test(v[y == 1], v[y == 0], paired = TRUE) else repeated(v)
    }),
    moderated = moderated(x, model.matrix(~ factor(y) + factor(patient)), 2:k),
    wilcoxon = each(x, function(v) {
      if (k == 2) on_ranks(v[y == 1], v[y == 0], paired = TRUE) else friedman.test(matrix(v, n))
    })
  )
}

# With equal variances throughout, limma's prior has infinite degrees of freedom.
y <- rep(0:1, each = 4)
alike <- sapply(1:6, function(j) c(1, 2, 3, 4 + j / 8, 1, 3, 2, 4) + j * y)
p <- c(round(runif(12)^3, 2), NA)
frozen <- list(
  versions = c(R.version.string, paste("limma", packageVersion("limma"))),
  two = unpaired(c(7, 11)), three = unpaired(c(6, 9, 7)),
  two_with_gaps = unpaired(c(8, 10), 20), three_with_gaps = unpaired(c(7, 8, 7), 20),
  paired_two = paired(2, 9), paired_three = paired(3, 7),
  alike = list(x = alike, y = y, moderated = moderated(alike, cbind(1, y), 2)),
  adjusted = list(p = p, q = p.adjust(p, "BH"))
)
jsonlite::write_json(frozen, "ranking.json", digits = NA, na = "null")
