# Running a command of the library, with data frames as inputs and outputs.

as_text <- function(values) {
  text <- if (is.numeric(values)) vapply(values, format, "", digits = 15, scientific = FALSE) else as.character(values)
  home_paths <- which(startsWith(text, "~/"))
  text[home_paths] <- path.expand(text[home_paths])
  enc2utf8(replace(text, is.na(values), ""))
}

as_column <- function(cells) {
  if (is.numeric(cells)) {
    return(as.double(cells))
  }
  baseline <- if (is.factor(cells)) as_text(levels(droplevels(cells))[1])
  structure(as_text(cells), baseline = baseline)
}

is_table <- function(value) length(dim(value)) == 2

# Returns any row names, and then the columns.
as_columns <- function(table, is_sheet) {
  if (!is.matrix(table)) {
    table <- if (inherits(table, "Matrix")) as.matrix(table) else as.data.frame(table, optional = TRUE)
  }
  if (is.matrix(table)) {
    headers <- as_text(colnames(table, do.NULL = FALSE))
    columns <- if (is.numeric(table) && !is.object(table)) {
      # Passed as one matrix, because copying its columns would trigger garbage collection.
      list(matrix = list(table, headers))
    } else {
      structure(lapply(seq_along(headers), function(column) as_column(table[, column])), names = headers)
    }
    row_names <- rownames(table)
  } else {
    columns <- lapply(Filter(Negate(is_table), as.list(table)), as_column)
    names(columns) <- headers <- as_text(names(columns))
    row_names <- attr(table, "row.names")
  }
  if (is.character(row_names)) {
    header <- if (is_sheet && !any(tolower(headers) %in% c("sample", "sample_id"))) "sample" else ""
    columns <- c(structure(list(as_text(row_names)), names = header), columns)
  }
  columns
}

format_values <- function(value) {
  if (inherits(value, "formula")) {
    return(enc2utf8(deparse1(value)))
  }
  if (is.logical(value)) tolower(as_text(value)) else as_text(value)
}

check_event <- function(event) {
  if (!is.null(event$error)) {
    stop(errorCondition(event$error, class = "isodelta_error"))
  }
  event
}

# Returns the `summary`, and the `tables` by their paths in a result directory.
run_command <- function(command, options) {
  options <- Filter(Negate(is.null), options)
  frames <- Filter(is_table, options)
  frames <- Map(as_columns, frames, names(frames) == "samples")
  keywords <- lapply(Filter(Negate(is_table), options), format_values)
  call <- check_event(.Call(wrap__start_call, command, keywords, frames))$call
  on.exit(.Call(wrap__cancel_call, call))
  tables <- list()
  repeat {
    event <- check_event(.Call(wrap__poll_event, call))
    if (!is.null(event$summary)) {
      return(list(summary = event$summary, tables = tables[sort(names(tables), method = "radix")]))
    }
    if (!is.null(event$table)) {
      tables[[event$path]] <- list2DF(event$table)
    }
    if (!is.null(event$message)) {
      message(event$message)
    }
    # R checks for an interrupt here.
    Sys.sleep(0)
  }
}
