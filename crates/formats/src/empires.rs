//! The class counts of EmpiReS.
//!
//! A line `>gene  tx1,tx2` declares a class, and a line `reads  …` has its counts, in the row order of the sample
//! sheet. A gene's `TOTAL` class and lines with other tags are ignored.

use isodelta_model::{NameIndex, TranscriptSets};

use crate::Result;
use crate::annotation::{Annotation, GeneMap};
use crate::class_table::{ClassTable, push_class};
use crate::table::Table;

/// Reads the counts. `file_order` has the index of each sample among the rows of the sample sheet.
pub(crate) fn read_class_counts(mut table: Table, file_order: &[usize]) -> Result<ClassTable> {
    let (mut names, mut genes, mut classes) = (NameIndex::default(), GeneMap::default(), TranscriptSets::default());
    let (path, mut columns) = (table.path, vec![Vec::new(); file_order.len()]);
    let build_missing_error = |table: &Table| {
        table.build_error("the preceding class has no `reads` line", "The file may be truncated: generate it again")
    };
    while table.advance_row()? {
        let expects_counts = classes.iter().len() > columns[0].len();
        if let Some(gene) = table.get_text(0)?.strip_prefix('>') {
            if expects_counts {
                return Err(build_missing_error(&table));
            }
            let members = table.get_text(1)?;
            if members != "TOTAL" {
                push_class(&mut classes, &mut names, members, path).map_err(|error| error.with_line(table.line))?;
                for member in classes.get(columns[0].len()) {
                    let result = genes.add_transcript(path, &names[member.index()], gene, "");
                    result.map_err(|error| error.with_line(table.line))?;
                }
            }
        } else if expects_counts && table.get_bytes(0) == b"reads" {
            let (value_count, sample_count) = (table.column_count() - 1, file_order.len());
            if value_count != sample_count {
                let message = format!("there are {value_count} counts, but the sheet has {sample_count} samples");
                let hint = "The file has no sample names, so give the sheet that it was generated from";
                return Err(table.build_error(message, hint).mark_missing_sample());
            }
            for (counts, index) in columns.iter_mut().zip(file_order) {
                counts.push(table.require_count(index + 1)?);
            }
        }
    }
    if names.is_empty() || classes.iter().len() > columns[0].len() {
        return Err(build_missing_error(&table));
    }
    let annotation = Some(Annotation::from_gene_map(path, genes));
    Ok(ClassTable { annotation, ..ClassTable::from_dense(path, names, &classes, &columns) })
}
