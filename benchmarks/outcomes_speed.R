# Prints the processor seconds that cv.glmnet's Cox lasso takes over a task's first five folds.
# Usage: Rscript outcomes_speed.R TASK_DIR
suppressMessages({library(glmnet); library(survival)})
folder <- commandArgs(TRUE)[1]
counts <- as.matrix(read.csv(file.path(folder, "expression.csv.gz"), row.names = 1))
samples <- read.csv(file.path(folder, "samples.csv"))
y <- Surv(samples$days, samples$died)
nested <- function() {
  x <- log2(counts / rowSums(counts) * 1e6 + 1)
  for (k in 1:5) {
    set.seed(10 + k)
    out <- samples$fold_1 == k
    keep <- colMeans(x[!out, ] > 1) >= 0.1
    inner <- integer(sum(!out))
    inner[order(samples$died[!out], runif(sum(!out)))] <- rep_len(1:5, sum(!out))
    fit <- suppressWarnings(cv.glmnet(x[!out, keep], y[!out], family = "cox", foldid = inner,
                                      nlambda = 30, lambda.min.ratio = 0.15))
    risk <- drop(predict(fit, x[out, keep], s = "lambda.min"))
    concordance(y[out] ~ risk, reverse = TRUE)
  }
}
cat(min(replicate(2, sum(system.time(nested())[1:2]))))
