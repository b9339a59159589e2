compare <- function(samples, design = NULL, counts = NULL, annotation = NULL, lengths = NULL, ..., output = NULL) {
  if (...length() > sum(nzchar(...names()))) {
    stop("an option has no name. Write it as in `method = \"bandits\"`", call. = FALSE)
  }
  inputs <- unpack_containers(list(samples = samples, counts = counts, annotation = annotation, lengths = lengths))
  response <- run_command("compare", c(inputs, list(design = design, output = output, ...)))
  structure(nest_tables(response$tables), summary = response$summary, class = "isodelta_results")
}

# Stores a table such as contrasts/B-vs-A/genes.tsv at $contrasts$`B-vs-A`$genes.
nest_tables <- function(tables) {
  is_file <- !grepl("/", names(tables), fixed = TRUE)
  files <- structure(tables[is_file], names = sub("[.]tsv$", "", names(tables)[is_file]))
  paths <- names(tables)[!is_file]
  nested <- structure(tables[!is_file], names = sub("^[^/]*/", "", paths))
  c(files, lapply(split(nested, sub("/.*", "", paths)), nest_tables))
}

print.isodelta_results <- function(x, ...) {
  cat(trimws(attr(x, "summary")), paste0("Parts: ", toString(paste0("$", names(x)))), sep = "\n")
  invisible(x)
}
