if (!nzchar(Sys.which("isodelta"))) {
  exit_file("the isodelta command is not on the PATH")
}
demo <- tempfile()
stopifnot(system2("isodelta", c("demo", "--quiet", "--output", shQuote(demo))) == 0)
annotation <- file.path(demo, "demo-inputs", "annotation.gtf")

# R reads decimal text to within 1 ULP, which is the tolerance.
expect_files <- function(results, directory) {
  for (name in c("genes", "transcripts", "events", "expression")) {
    file <- read.delim(file.path(directory, paste0(name, ".tsv")), colClasses = "character", check.names = FALSE)
    is_equal <- function(actual, expected) {
      if (!is.numeric(actual)) {
        return(identical(actual, expected))
      }
      identical(is.na(actual), is.na(expected)) &&
        all(abs(actual - as.numeric(expected)) <= 1e-15 * abs(actual), na.rm = TRUE)
    }
    agrees <- identical(names(results[[name]]), names(file)) && all(mapply(is_equal, results[[name]], file))
    expect_true(agrees && nrow(file) > 0, info = file.path(directory, name)) # nolint: object_usage_linter.
  }
}

samples <- read.delim(file.path(demo, "samples.tsv"))
samples$path <- file.path(demo, samples$path)
output <- tempfile()
methods <- c("pairs", "bandits", "empires")
results <- compare(samples, ~condition, annotation = annotation, method = methods, output = output, quiet = TRUE)
expect_files(results, demo)
expect_files(results$methods$bandits, file.path(demo, "methods", "bandits"))
expect_files(results$methods$empires, file.path(demo, "methods", "empires"))
expect_identical(readLines(file.path(output, "transcripts.tsv")), readLines(file.path(demo, "transcripts.tsv")))

if (requireNamespace("tximport", quietly = TRUE)) {
  files <- structure(file.path(samples$path, "quant.sf"), names = samples$sample)
  imported <- suppressMessages(
    tximport::tximport(files, "salmon", txOut = TRUE, dropInfReps = TRUE, importer = utils::read.delim)
  )
  tables <- c(counts = tempfile(), lengths = tempfile())
  write.csv(imported$counts, tables[["counts"]])
  write.csv(imported$length, tables[["lengths"]])
  inputs <- c(file.path(demo, "samples.tsv"), "--annotation", annotation, paste0("--", names(tables), "=", tables))
  stopifnot(system2("isodelta", shQuote(c("compare", inputs, "--quiet", "--output", output))) == 0)
  expect_files(compare(samples, ~condition, imported, annotation, quiet = TRUE), output)
}
