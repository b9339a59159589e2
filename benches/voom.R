# Prints the number of genes that limma-voom calls at 5% FDR, for each sheet.
# Usage: Rscript voom.R COUNTS SHEET...
args <- commandArgs(TRUE)
counts <- as.matrix(read.delim(args[1], row.names = 1))
for (sheet in args[-1]) {
  samples <- read.delim(sheet)
  dge <- edgeR::DGEList(counts[, samples$sample])
  is_expressed <- edgeR::filterByExpr(dge, group = samples$condition)
  dge <- edgeR::calcNormFactors(dge[is_expressed, , keep.lib.sizes = FALSE])
  fit <- edgeR::voomLmFit(dge, model.matrix(~condition, samples))
  results <- limma::topTable(limma::eBayes(fit, robust = TRUE), 2, Inf)
  cat(sum(results$adj.P.Val <= 0.05), "\n")
}
