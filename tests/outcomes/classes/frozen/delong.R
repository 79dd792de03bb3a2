# Writes delong.json from simulated scores. Run in this folder: Rscript delong.R
set.seed(1)
case <- function(n_controls, n_cases, shift, digits) {
  y <- sample(rep(0:1, c(n_controls, n_cases)))
  scores <- round(rnorm(length(y), shift * y), digits)
  curve <- pROC::roc(y, scores, levels = 0:1, direction = "<")
  list(y = y, scores = scores, interval = as.numeric(pROC::ci.auc(curve, method = "delong")))
}
frozen <- list(
  version = paste("pROC", packageVersion("pROC")),
  balanced = case(40, 40, 1, 4),
  uneven = case(60, 12, 0.8, 4),
  tied = case(35, 25, 1, 0),
  reversed = case(20, 30, -0.7, 1),
  clipped = case(10, 10, 2.2, 4)
)
jsonlite::write_json(frozen, "delong.json", digits = NA)
