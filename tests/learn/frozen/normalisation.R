# Writes normalisation.json from simulated counts. Run in this folder: Rscript normalisation.R
set.seed(1)
simulate <- function(n_mirnas, n_samples, level) {
  mu <- outer(exp(rnorm(n_mirnas, level, 2)), exp(rnorm(n_samples, 0, 0.6)))
  matrix(rnbinom(length(mu), mu = mu, size = 4), n_mirnas)
}
counts <- simulate(90, 9, 4)
training <- counts[, 1:6]
sparse <- simulate(200, 6, 3) * rbinom(1200, 1, 0.2)
sparse[1:12, ] <- simulate(12, 6, 5) * (row(sparse[1:12, ]) %% 6 != col(sparse[1:12, ]) - 1)
sparse[13:200, ] <- sparse[13:200, ] * rbinom(188 * 6, 1, 0.4)

effective <- function(x, ...) edgeR::calcNormFactors(x, ...) * colSums(x)
found <- rowSums(training) > 0
quartiles <- apply(training[found, ], 2, quantile, 0.75) / colSums(training)
typical <- which.min(abs(quartiles - mean(quartiles)))
logs <- log2(counts[1:40, ] + 1)
target <- preprocessCore::normalize.quantiles.determine.target(logs[, 1:6])
positive_means <- apply(sparse[1:12, ], 1, function(x) exp(mean(log(x[x > 0]))))

frozen <- list(
  versions = sapply(c("edgeR", "DESeq2", "limma", "preprocessCore"),
                    function(name) paste(name, packageVersion(name))),
  counts = t(counts),
  sparse = t(sparse),
  tmm_training = effective(training),
  tmm_all = effective(counts[found, ], refColumn = typical),
  tmm_sparse = effective(sparse),
  ratios_training = DESeq2::estimateSizeFactorsForMatrix(training),
  ratios_all = DESeq2::estimateSizeFactorsForMatrix(counts, geoMeans = exp(rowMeans(log(training)))),
  ratios_sparse = DESeq2::estimateSizeFactorsForMatrix(sparse[1:12, ], geoMeans = positive_means),
  quantile_training = t(limma::normalizeQuantiles(logs[, 1:6])),
  quantile_new = t(preprocessCore::normalize.quantiles.use.target(logs[, 7:9], target))
)
jsonlite::write_json(frozen, "normalisation.json", digits = NA)
