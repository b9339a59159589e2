# The inputs of compare() that Bioconductor's containers hold.

# Counts that were derived from abundances are already proportional to molecules, and must not be corrected twice.
select_lengths <- function(lengths, scaling) if (is.null(scaling) || identical(scaling, "no")) lengths

unpack_tximport <- function(imported) {
  if (!is_table(imported$counts)) {
    stop("`counts` is a list without a matrix `counts`. Give what tximport(txOut = TRUE) returns", call. = FALSE)
  }
  if (is.null(colnames(imported$counts))) {
    stop("the columns of `counts` have no names. Name the files that you give to tximport()", call. = FALSE)
  }
  list(counts = imported$counts, lengths = select_lengths(imported$length, imported$countsFromAbundance))
}

# tximeta gives each transcript a list of genes, which has one element or none.
get_first_elements <- function(values) {
  if (is.atomic(values)) values else vapply(as.list(values), function(value) as.character(value)[1], "")
}

unpack_experiment <- function(experiment) {
  assays <- SummarizedExperiment::assayNames(experiment)
  if (!"counts" %in% assays && length(SummarizedExperiment::assays(experiment)) != 1) {
    stop("the SummarizedExperiment has no assay `counts`. Give that name to the one with read counts", call. = FALSE)
  }
  get_assay <- function(name) as.matrix(SummarizedExperiment::assay(experiment, name))
  samples <- as.data.frame(SummarizedExperiment::colData(experiment), optional = TRUE)
  genes <- SummarizedExperiment::rowData(experiment)
  genes <- lapply(as.list(genes[intersect(c("gene_id", "gene_name"), names(genes))]), get_first_elements)
  scaling <- S4Vectors::metadata(experiment)$countsFromAbundance
  list(
    # The column names identify the samples, even if colData has a column `sample`.
    samples = list2DF(c(list(sample = colnames(experiment)), samples[tolower(names(samples)) != "sample"])),
    counts = get_assay(if ("counts" %in% assays) "counts" else 1),
    lengths = if ("length" %in% assays) select_lengths(get_assay("length"), scaling),
    annotation = if (!is.null(genes$gene_id)) list2DF(c(list(transcript_id = rownames(experiment)), genes))
  )
}

# Fills in, from a container among the inputs, those that were not given.
unpack_containers <- function(inputs) {
  is_experiment <- function(input) inherits(input, "SummarizedExperiment")
  if (is_experiment(inputs$samples) && is.null(inputs$counts)) {
    inputs[c("samples", "counts")] <- list(NULL, inputs$samples)
  }
  contents <- if (is_experiment(inputs$counts)) {
    unpack_experiment(inputs$counts)
  } else if (is.list(inputs$counts) && !is_table(inputs$counts)) {
    unpack_tximport(inputs$counts)
  }
  missing_names <- Filter(function(name) name == "counts" || is.null(inputs[[name]]), names(contents))
  replace(inputs, missing_names, contents[missing_names])
}
