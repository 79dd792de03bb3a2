# Writes the small simulated R files beside it. Run from this folder: Rscript make.R
suppressMessages({library(Biobase); library(SummarizedExperiment); library(edgeR); library(tibble)})

counts <- matrix(c(5L, 7L, 9L, 1L, NA, 3L), 3,
                 dimnames = list(c("hsa-miR-21-5p", "hsa-miR-16-5p", "hsa-let-7a-5p"), c("007", "B")))
about <- data.frame(label = factor(c("tumour", NA)), relapse = c(1, 0), smoker = c(TRUE, FALSE),
                    seen = as.Date(c("2021-03-14", NA)), site = c("K\u00f6ln", "None"),
                    row.names = colnames(counts))
wide <- tibble(id = colnames(counts), stage = c(1, 2), as_tibble(t(counts)))
helper <- function(x) stop("never run")

saveRDS(counts, "matrix.rds")
saveRDS(wide, "tibble.rds", compress = "xz")
saveRDS(ExpressionSet(counts, AnnotatedDataFrame(about)), "expression_set.rds")
saveRDS(SummarizedExperiment(list(cpm = counts / 2, counts = counts), colData = about), "summarized.rds")
saveRDS(DGEList(replace(counts, is.na(counts), 0L), samples = about), "dge_list.rds")
saveRDS(list(counts = counts, about = about), "list.rds")
save(counts, about, helper, file = "workspace.RData", compress = "bzip2")
train <- wide[1, ]; test <- wide[2, ]; train[[4]] <- 1; test[[4]] <- 2
save(train, test, file = "two.RData")
source("make_others.R")
