set.seed(1)
samples <- data.frame(sample = paste0("s", 1:8), condition = rep(c("b", "a"), each = 4), day = c(1, 2))
genes <- data.frame(transcript_id = paste0("t", 1:200), gene_id = c("007", "\u00e9 \"x\"", 3:100)[rep(1:100, each = 2)])
counts <- matrix(rnbinom(1600, mu = 500, size = 100), 200, dimnames = list(genes$transcript_id, samples$sample))
counts["t1", 5:8] <- 5L * counts["t1", 5:8]
lengths <- replace(counts, TRUE, runif(1600, 900, 1100))
compare_quietly <- function(...) compare(..., quiet = TRUE)

plain <- compare_quietly(samples, ~condition, counts, genes)
corrected <- compare_quietly(samples, ~condition, counts, genes, lengths)
expect_identical(plain$genes$transcript_up[1], "t1")
expect_true(setequal(plain$genes$gene_id, genes$gene_id))
expect_false(identical(plain, corrected))
expect_stdout(print(plain), "isoform usage")

# Other shapes of the same data.
named_samples <- data.frame(samples[-1], row.names = samples$sample)
expect_identical(compare_quietly(named_samples, NULL, counts[, 8:1], genes), plain)
expect_identical(compare_quietly(samples, ~condition, counts + 0, setNames(genes, c("V1", "V2"))), plain)
integers <- array(as.integer(counts), dim(counts), dimnames(counts))
expect_identical(compare_quietly(samples, ~condition, integers, as.matrix(genes)), plain)
expect_error(compare_quietly(samples, ~condition, replace(integers, 3, NA), genes), "line 4: `t3` has `NA`")
drimseq <- data.frame(gene_id = genes$gene_id, feature_id = genes$transcript_id, counts, row.names = NULL)
expect_identical(compare_quietly(samples, ~condition, drimseq), plain)
imported <- list(counts = counts, length = lengths, countsFromAbundance = "no")
expect_identical(compare_quietly(samples, ~condition, imported, genes), corrected)
imported$countsFromAbundance <- "scaledTPM"
expect_identical(compare_quietly(samples, ~condition, imported, genes), plain)
if (requireNamespace("SummarizedExperiment", compare_quietly = TRUE)) {
  experiment <- SummarizedExperiment::SummarizedExperiment(
    list(length = lengths, counts = counts),
    rowData = S4Vectors::DataFrame(gene_id = I(as.list(genes$gene_id))),
    colData = data.frame(Sample = 8:1, samples[-1])
  )
  expect_identical(compare_quietly(experiment, ~condition), corrected)
  expect_identical(compare_quietly(samples[2:7, ], ~condition, experiment), compare_quietly(experiment[, 2:7]))
}

# Factors mean what they do in R.
typed <- transform(samples, condition = factor(condition, c("unused", "a", "b")), day = factor(day))
expect_message(compare(typed, ~ day + condition, counts, genes), "day: a factor.*the baseline is a")
expect_message(compare(samples, ~ day + condition, counts, genes), "day: a number.*the baseline is b")
expect_identical(compare_quietly(typed, ~condition, counts, genes, reference = "b"), plain)

missing <- replace(counts, 3, NA)
expect_error(
  compare_quietly(samples, ~condition, missing, genes), "<counts>, line 4: `t3` has `NA`",
  class = "isodelta_error"
)
expect_error(compare_quietly(samples, ~batch, counts, genes), "there is no column `batch`")
expect_error(compare_quietly(samples, ~condition, counts, genes, metod = "pairs"), "Did you mean `method`")
expect_error(compare_quietly(samples, ~condition, list(counts = unname(counts)), genes), "have no names")

# An interrupt that is raised as the design is announced ends the call.
outcome <- tryCatch(
  withCallingHandlers(
    compare(samples, ~condition, counts, genes, method = "bandits"),
    message = function(condition) {
      tools::pskill(Sys.getpid(), tools::SIGINT)
      invokeRestart("muffleMessage")
    }
  ),
  interrupt = function(condition) "interrupted"
)
expect_identical(outcome, "interrupted")
