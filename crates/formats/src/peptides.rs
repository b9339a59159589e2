//! Peptide intensities: a generic table, MaxQuant's `peptides.txt`, or DIA-NN's precursor matrix or main report.

use std::cmp::Ordering;

use isodelta_model::{NameIndex, Names};

use crate::pooling::Pooling;
use crate::table::headers::{SYMBOL_ALIASES, find_column, find_columns};
use crate::table::sample_columns::{SampleColumns, SampleMatcher, is_summary_row};
use crate::table::{Table, TextOrTable};
use crate::values::{find_copies, reject_samples};
use crate::{Error, Inputs, Result, Source, limits, quote_value};

/// In order of preference: MaxQuant's razor protein, DIA-NN's protein group, and generic headers.
const PROTEIN_ALIASES: &[&str] =
    &["leadingrazorprotein", "proteingroup", "protein", "proteinid", "protid", "proteins", "proteinids", "accession"];
/// MaxQuant flags reversed sequences and contaminants with a `+` in these columns.
const EXCLUSION_COLUMNS: &[&str] = &["reverse", "decoy", "potentialcontaminant", "contaminant"];
const MISSING_MARKERS: &[&[u8]] = &[b"", b"NA", b"NaN", b"nan", b"N/A", b"n/a", b"#N/A", b"Filtered"];
/// Linear intensities exceed this, and logs and ratios do not.
const MIN_PEAK_INTENSITY: f64 = 50.0;

/// The run, precursor, protein and intensity columns of DIA-NN's main report, which has one row for each intensity.
const REPORT_COLUMNS: [&[&str]; 4] =
    [&["run"], &["precursorid"], &["proteingroup"], &["precursornormalised", "precursorquantity"]];
/// DIA-NN filters its main report less strictly than its matrices, so these q-values are checked here.
const Q_VALUE_COLUMNS: [&str; 3] = ["qvalue", "globalqvalue", "globalpgqvalue"];
const MAX_Q_VALUE: f64 = 0.01;

/// A protein with the intensities of its peptides.
#[derive(Clone, Debug, Default)]
pub struct Protein {
    /// The protein identifier.
    pub id: String,
    /// The gene symbol; empty if the table has none.
    pub symbol: String,
    /// Each peptide's intensity in each sample, with zero for missing. Sorted, so that row order does not matter.
    pub peptides: Vec<Vec<f64>>,
}

/// MaxQuant's header for a sample is `Intensity NAME`, and DIA-NN's is the path of its raw file.
fn extract_sample_name(header: &str) -> &str {
    if let Some(name) = ["Intensity ", "Intensity.", "intensity "].iter().find_map(|prefix| header.strip_prefix(prefix))
    {
        return name;
    }
    let file_name = header.rsplit(['/', '\\']).next().unwrap_or(header);
    let file_name = file_name.strip_suffix(".dia").unwrap_or(file_name);
    match file_name.rsplit_once('.') {
        Some((stem, extension)) if ["raw", "d", "mzml", "wiff"].contains(&&*extension.to_ascii_lowercase()) => stem,
        _ => file_name,
    }
}

#[derive(Default)]
struct ProteinSet {
    ids: NameIndex,
    proteins: Vec<Protein>,
}

impl ProteinSet {
    fn add_peptide(&mut self, id: &str, symbol: &str, intensities: Vec<f64>) {
        let index = self.ids.intern(id);
        self.proteins.resize_with(self.ids.len(), || Protein { id: id.to_owned(), ..Protein::default() });
        let protein = &mut self.proteins[index];
        if symbol > protein.symbol.as_str() {
            symbol.clone_into(&mut protein.symbol);
        }
        protein.peptides.push(intensities);
    }
}

struct ReportEntry {
    precursor: usize,
    run: usize,
    intensity: f32,
}

fn is_report_header(row: &[String]) -> bool {
    find_columns(row, REPORT_COLUMNS).is_some()
}

fn read_report(mut table: Table, headers: &[String], samples: &[&str]) -> Result<ProteinSet> {
    let [run_column, precursor_column, protein_column, intensity_column] =
        find_columns(headers, REPORT_COLUMNS).unwrap_or_default();
    let [symbol_column, decoy_column, channel_column] =
        ["genes", "decoy", "channel"].map(|alias| find_column(headers, &[alias]));
    let q_value_columns: Vec<usize> =
        Q_VALUE_COLUMNS.iter().filter_map(|alias| find_column(headers, &[alias])).collect();
    let (mut runs, mut precursors, mut entries) = (NameIndex::default(), NameIndex::default(), Vec::new());
    let (mut protein_ids, mut symbols) = (Names::default(), Names::default());
    while table.advance_row()? {
        let run = runs.intern(table.get_text(run_column)?);
        let fails_filter =
            q_value_columns.iter().any(|&column| table.get_number(column).is_ok_and(|q| q > MAX_Q_VALUE));
        let is_decoy = decoy_column.is_some_and(|column| table.get_number(column) == Ok(1.0));
        if fails_filter || is_decoy || table.is_cell_empty(protein_column) {
            continue;
        }
        if let Some(column) = channel_column.filter(|&column| !table.is_cell_empty(column)) {
            let message = format!("the runs have labelled channels, such as {}", table.quote_cell(column));
            return Err(table.build_error(message, "Give a table with a column for each channel"));
        }
        let (precursor, is_new) = precursors.insert_full(table.get_text(precursor_column)?);
        if is_new {
            protein_ids.push(table.get_text(protein_column)?);
            symbols.push(table.get_optional_text(symbol_column)?);
            limits::FEATURES.check_count(table.path, protein_ids.len())?;
        }
        let intensity = table.get_count(intensity_column, MISSING_MARKERS).map_err(|hint| {
            table.build_error(format!("{} is not an intensity", table.quote_cell(intensity_column)), hint)
        })?;
        entries.push(ReportEntry { precursor, run, intensity });
    }

    let sample_by_run = Pooling::new(samples, None).assign_cells(table.path, &runs)?;
    let mut peptides = vec![vec![0.0; samples.len()]; protein_ids.len()];
    for ReportEntry { precursor, run, intensity } in entries {
        if let Some(sample) = sample_by_run[run]
            && std::mem::replace(&mut peptides[precursor][sample], intensity.into()) > 0.0
        {
            let message =
                format!("{} has two rows for {}", quote_value(&precursors[precursor]), quote_value(&runs[run]));
            return Err(Error::new(table.path, message, "Give each run a unique name"));
        }
    }
    let mut proteins = ProteinSet::default();
    for (index, intensities) in peptides.into_iter().enumerate() {
        proteins.add_peptide(&protein_ids[index], &symbols[index], intensities);
    }
    Ok(proteins)
}

fn read_wide_table(mut table: Table, columns: &SampleColumns, sample_count: usize) -> Result<ProteinSet> {
    let protein_column = columns.find_metadata_column(PROTEIN_ALIASES);
    let symbol_column =
        columns.find_metadata_column(SYMBOL_ALIASES).or(columns.find_metadata_column(&["genes", "gene"]));
    let identifier_column = protein_column.map_or_else(|| columns.find_identifier_column(&table, &["id"]), Ok)?;
    let exclusion_columns: Vec<usize> =
        EXCLUSION_COLUMNS.iter().filter_map(|alias| columns.find_metadata_column(&[alias])).collect();

    let mut proteins = ProteinSet::default();
    loop {
        let name = table.get_text(identifier_column)?;
        // DIA-NN leaves the protein group empty for a precursor that maps to no protein.
        let is_excluded = exclusion_columns.iter().any(|&column| table.get_bytes(column) == b"+")
            || protein_column.is_some() && name.is_empty();
        if !is_excluded && !is_summary_row(name) && table.column_count() > 1 {
            let protein_id = match (protein_column, name.rsplit_once('.')) {
                (Some(_), _) => name,
                (None, Some((protein_id, _))) => protein_id,
                (None, None) => {
                    let message = format!("{} is not `protein.peptide`", quote_value(name));
                    return Err(table.build_error(message, "Name the rows in that form, or add a column `protein`"));
                }
            };
            let mut intensities = vec![0.0; sample_count];
            columns
                .for_each_value(&table, name, MISSING_MARKERS, |sample, _, value| intensities[sample] = value.into())?;
            proteins.add_peptide(protein_id, table.get_optional_text(symbol_column)?, intensities);
        }
        if !table.advance_row()? {
            return Ok(proteins);
        }
    }
}

/// Reads the intensities of `samples`, grouped into proteins that are sorted by identifier.
pub fn read_proteins(source: Source, samples: &[&str], inputs: &Inputs) -> Result<Vec<Protein>> {
    let mut table = TextOrTable::open_matching(source, inputs, &|row| row.len() > samples.len())?.into_table();
    let matcher = SampleMatcher { samples, extract_name: extract_sample_name };
    let headers = matcher.find_header(&mut table, is_report_header)?;
    let ProteinSet { mut proteins, .. } = if is_report_header(&headers) {
        read_report(table, &headers, samples)?
    } else {
        let columns = matcher.resolve_columns(&mut table, headers)?;
        read_wide_table(table, &columns, samples.len())?
    };
    if proteins.iter().flat_map(|protein| &protein.peptides).flatten().all(|&intensity| intensity < MIN_PEAK_INTENSITY)
    {
        let message = format!("no intensity reaches {MIN_PEAK_INTENSITY}, so these look like logs or ratios");
        return Err(Error::new(source.name(), message, "Give linear intensities"));
    }
    let list_intensities = |sample: usize| {
        proteins.iter().flat_map(|protein| &protein.peptides).map(|peptide| peptide[sample] as f32).collect()
    };
    let columns: Vec<Vec<f32>> = (0..samples.len()).map(list_intensities).collect();
    reject_samples(source.name(), find_copies(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), samples))?;
    proteins.sort_by(|a, b| a.id.cmp(&b.id));
    for protein in &mut proteins {
        protein.peptides.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    }
    Ok(proteins)
}
