# The files that need only R and Matrix. Bioconductor's classes are stood in for by their slots.
counts <- matrix(c(5, 7, 9, 1, 0, 3), 3,
                 dimnames = list(c("hsa-miR-21-5p", "hsa-miR-16-5p", "hsa-let-7a-5p"), c("007", "B")))
s4 <- function(class, ...) {
  slots <- list(...)
  suppressMessages(setClass(class, slots = sapply(slots, function(slot) "ANY"), where = globalenv()))
  new(class, ...)
}
experiment <- function(assay, ranges) {
  s4("RangedSummarizedExperiment", rowRanges = ranges,
     assays = s4("SimpleAssays", data = s4("SimpleList", listData = list(counts = assay))),
     colData = s4("DFrame", rownames = colnames(counts), listData = list(label = c("a", "b"))))
}
old <- `rownames<-`(counts, c("x", "y", "z"))
saveRDS(experiment(old, s4("GRanges", ranges = s4("IRanges", NAMES = rownames(counts)))), "renamed.rds")
saveRDS(experiment(Matrix::Matrix(unname(counts), sparse = TRUE),
                   s4("GRangesList", partitioning = s4("Partitioning", NAMES = rownames(counts)))),
        "sparse.rds")
saveRDS(structure(list(E = counts), class = "EList"), "elist.rds")

as_64_bits <- function(x) structure(x * 2^-1074, class = "integer64")
saveRDS(structure(list(miRNA = rownames(counts), `007` = as_64_bits(unname(counts[, 1])),
                       B = as_64_bits(unname(counts[, 2]))),
                  class = "data.frame", row.names = c(NA, -3L)), "integer64.rds")
saveRDS(data.frame(t(counts), row.names = c(1007L, 1001L), check.names = FALSE), "numbered.rds")

base <- .BaseNamespaceEnv; bytes <- as.raw(0:9); package <- as.environment("package:stats")
suppressWarnings(save(base, bytes, package, counts, file = "odd_objects.RData"))
model <- structure(list(coef = 1:2), class = "fit")
save(model, file = "no_table.RData")

numbered <- `rownames<-`(counts, 1:3)
genes <- data.frame(length = c(22, 22, 21), miRNA = rownames(counts))
saveRDS(structure(list(counts = numbered, genes = genes), class = "DGEList"), "names_in_genes.rds")
saveRDS(structure(list(counts = counts, genes = data.frame(family = c("mir-21", "mir-15", "let-7"))),
                  class = "DGEList"), "families_in_genes.rds")
assays <- experiment(counts, s4("GRanges", ranges = s4("IRanges", NAMES = rownames(counts))))
assays@assays@data@listData$halved <- counts / 2
saveRDS(assays, "two_assays.rds")
saveRDS(data.frame(id = c("A", "B"), grade = ordered(c("high", "low"), c("low", "mid", "high"))),
        "ordered.rds")
