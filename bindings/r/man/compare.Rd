\name{compare}
\alias{compare}
\alias{print.isodelta_results}
\title{Test Transcript Usage and Gene Expression}
\description{
Finds the genes whose isoform usage differs between conditions, the isoforms responsible, and the genes whose
expression differs. It runs the code of \command{isodelta compare}, and has its numbers and its messages.
}
\usage{
compare(samples, design = NULL, counts = NULL, annotation = NULL,
        lengths = NULL, ..., output = NULL)

\method{print}{isodelta_results}(x, ...)
}
\arguments{
  \item{samples}{A data frame with a row for each sample, or the path of a sample sheet. Samples are named by the
    column \code{sample} or by the row names. Without \code{counts} it needs \code{path} (salmon's or kallisto's
    directory, or a BAM file) or \code{fastq_1}. Or else a \code{SummarizedExperiment}, which holds all the inputs.}
  \item{design}{A one-sided formula of the samples' columns, whose last term is tested. The default is
    \code{~ condition}.}
  \item{counts}{Read counts of transcripts by samples: a matrix, a data frame, a path, the list that
    \code{tximport(txOut = TRUE)} returns, or a \code{SummarizedExperiment}. Columns are matched to the samples by
    name.}
  \item{annotation}{A data frame of transcripts and their genes, or the path of such a table or of a GTF, GFF3 or
    transcript FASTA file. Not needed if \code{counts} or its \code{rowData} has the column \code{gene_id}.}
  \item{lengths}{Effective lengths, laid out like \code{counts}. By default those of the \code{tximport} list or of
    the assay \code{length}, unless the counts were made from abundances.}
  \item{\dots}{Any option of \command{isodelta compare}, with \code{_} for \code{-}. A vector repeats an option, and a
    data frame can replace any table. For example \code{method} (\code{"pairs"}, \code{"bandits"},
    \code{"empires"}), \code{reference}, \code{contrast} (\code{"B-vs-A"}), \code{threads}, \code{seed} and
    \code{quiet}.}
  \item{output}{A directory for the tables, \file{report.html} and \file{run.json}. By default nothing is written.}
  \item{x}{What \code{compare} returned.}
}
\details{
Effects are treatment minus baseline. The baseline of a factor is its first level, and that of a character column
is its first row's value; \code{reference} overrides both. A numeric column is a covariate, unless its name says
that it holds labels (\code{donor}, \code{batch}) or the design has it in \code{factor()}. The parsed design
is given as a message.

An invalid input or option signals an error of class \code{isodelta_error}. In its message a data frame has a name
such as \code{<samples>}, and its header is line 1.
}
\value{
A list of data frames, each sorted by evidence. A row that was not tested has \code{NA}, and its \code{status}
says why.
  \item{genes}{Each gene's test for a change in its isoform usage, and its largest switch.}
  \item{transcripts}{Each transcript's test, its proportion in each condition, and the difference with its interval.}
  \item{events}{What distinguishes the isoforms of each switch, if the annotation has exons.}
  \item{expression}{Each gene's log2 fold change, with its interval and test.}
  \item{contrasts, methods}{If any were asked for, such a list for each additional contrast, and for each method after
    the first.}
}
\seealso{\link{isodelta-package}, for those who come from BANDITS or DRIMSeq.}
\examples{
set.seed(1)
samples <- data.frame(sample = paste0("s", 1:8), donor = 1:4,
                      condition = rep(c("control", "treated"), each = 4))
genes <- data.frame(transcript_id = paste0("t", 1:200),
                    gene_id = paste0("g", rep(1:100, each = 2)))
counts <- matrix(rnbinom(200 * 8, mu = 500, size = 100), 200,
                 dimnames = list(genes$transcript_id, samples$sample))
counts["t1", 5:8] <- 5 * counts["t1", 5:8]

results <- compare(samples, ~ donor + condition, counts, genes)
results
head(results$genes)
}
