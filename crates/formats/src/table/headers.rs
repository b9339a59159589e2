//! Finding columns by header. An alias is a header in normalised form.

/// The number of rows that are searched for a header, and that decide the separator.
pub(crate) const HEADER_SEARCH_ROWS: usize = 100;

// TALON's `annot_` columns come first, because its `gene_ID` and `transcript_ID` are row numbers.
pub(crate) const GENE_ALIASES: &[&str] = &[
    "annotgeneid",
    "geneid",
    "genestableid",
    "ensemblgeneid",
    "genestableidversion",
    "ensemblgeneidversion",
    "geneidversion",
    "ensgene",
    "gene",
    "genes",
    "associatedgene",
];
pub(crate) const SYMBOL_ALIASES: &[&str] = &[
    "annotgenename",
    "genename",
    "genenames",
    "genesymbol",
    "symbol",
    "externalgenename",
    "hgncsymbol",
    "mgisymbol",
    "extgene",
];
pub(crate) const TRANSCRIPT_ALIASES: &[&str] = &[
    "annottranscriptid",
    "transcriptid",
    "transcript",
    "tx",
    "txid",
    "txname",
    "tname",
    "targetid",
    "isoformid",
    "isoform",
    "pbid",
    "featureid",
];

/// Converts `header` to lower case, and removes spaces and punctuation.
pub(crate) fn normalize_header(header: &str) -> String {
    header.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The index of the header that matches the earliest of `aliases`.
pub(crate) fn find_column(headers: &[String], aliases: &[&str]) -> Option<usize> {
    aliases.iter().find_map(|alias| headers.iter().position(|header| normalize_header(header) == *alias))
}

pub(crate) fn has_column(headers: &[String], aliases: &[&str]) -> bool {
    find_column(headers, aliases).is_some()
}

/// The index of a column for each of `alias_lists`; `None` if any is missing.
pub(crate) fn find_columns<const N: usize>(headers: &[String], alias_lists: [&[&str]; N]) -> Option<[usize; N]> {
    let columns: Option<Vec<usize>> = alias_lists.iter().map(|aliases| find_column(headers, aliases)).collect();
    columns?.try_into().ok()
}
