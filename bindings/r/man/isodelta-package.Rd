\name{isodelta-package}
\alias{isodelta-package}
\alias{isodelta}
\docType{package}
\title{Differential Transcript Usage, Coming from BANDITS or DRIMSeq}
\description{
One call of \code{\link{compare}} filters, fits, tests and adjusts. It runs on all cores, with the same results for
any number of them.
}
\section{From BANDITS}{
Put salmon's or kallisto's directories, with their equivalence classes, in the column \code{path}, and call
\preformatted{compare(samples, ~ condition, annotation = tx2gene, method = "bandits")}
This replaces \code{filter_transcripts}, \code{prior_precision}, \code{create_data}, \code{filter_genes} and
\code{test_DTU}. Instead of \code{top_genes} and \code{top_transcripts}, read \code{$genes} and
\code{$transcripts}. For paired samples or batches, leave out \code{method}: the default takes any design.
}
\section{From DRIMSeq}{
Give the data frame that \code{dmDSdata} would get, with \code{gene_id}, \code{feature_id} and a column for each
sample:
\preformatted{compare(samples, ~ batch + group, counts)}
This replaces \code{dmFilter}, \code{dmPrecision}, \code{dmFit} and \code{dmTest}, and the last term is tested.
Instead of \code{results} and \code{proportions}, read \code{$genes} and \code{$transcripts}, whose
\code{padj_stagewise} replaces stageR.
}
\keyword{package}
