//! Writes `events.tsv`.

use std::io;

use isodelta_formats::output::{TableSink, write_rows};
use isodelta_model::Catalog;
use isodelta_model::results::Usage;
use isodelta_stats::design::Comparison;
use itertools::{Itertools, chain};

use crate::event::{Segment, get_strand_symbol};
use crate::phrases::format_effect_phrase;
use crate::switch::{AnnotatedSwitch, QuantifiedEvent};

/// Formats `segments` in one-based, inclusive coordinates, as in a GTF file.
fn format_segments(segments: &[Segment]) -> String {
    segments.iter().map(|segment| format!("{}-{}", segment.start + 1, segment.end)).join(",")
}

/// Writes one row for each event of `switches`, with its gene's test from `usage`.
///
/// # Errors
/// If `sink` cannot be written.
pub fn write_events(
    sink: TableSink,
    catalog: &Catalog,
    comparison: &Comparison,
    usage: &Usage,
    switches: &[AnnotatedSwitch],
) -> io::Result<()> {
    let effect_phrases = comparison.effects.iter().map(|effect| format_effect_phrase(comparison, effect)).collect_vec();
    let psi_columns = comparison.groups.iter().map(|group| format!("inclusion_{}", group.name)).collect_vec();
    let header = chain!(
        ["gene_id", "gene_name", "pvalue", "padj", "transcript_up", "transcript_down", "event"],
        ["chromosome", "start", "end", "strand", "length", "segments", "included_in", "alternative_segments"],
        psi_columns.iter().map(String::as_str),
        ["inclusion_change", "direction", "consequence", "comparison"],
    );
    let rows = switches.iter().flat_map(|switch| switch.events.iter().map(move |event| (switch, event))).collect_vec();
    write_rows(sink, header, &rows, |&(annotated, quantified), row| {
        let AnnotatedSwitch { gene, switch, chromosome, strand, consequences, .. } = annotated;
        let QuantifiedEvent { event, psi, psi_change, direction } = quantified;
        let (names, test) = (catalog.gene(*gene), usage.genes[gene.index()].test.ok());
        let [up, down] = [switch.up, switch.down].map(|transcript| catalog.transcript(transcript));
        let span = event.get_span();
        row.push_text(names.id).push_text(names.name);
        row.push_exact(test.map(|test| test.pvalue())).push_exact(test.map(|test| test.padj));
        row.push_text(up).push_text(down).push_text(event.get_label(*strand)).push_text(chromosome);
        row.push_exact(Some((span.start + 1).into()))
            .push_exact(Some(span.end.into()))
            .push_verbatim(get_strand_symbol(*strand));
        row.push_exact(Some(event.compute_length().into())).push_text(&format_segments(&event.segments));
        row.push_text(if event.is_in_first { up } else { down })
            .push_text(&format_segments(&event.alternative_segments));
        for &value in chain!(psi, [psi_change]) {
            row.push_rounded(value);
        }
        match direction {
            Some(direction) => row.push_text(&format!("{} {}", direction.as_label(), effect_phrases[switch.effect])),
            None => row.push_text("no net change"),
        };
        row.push_text(&consequences.iter().map(|consequence| consequence.as_label()).join(","));
        row.push_text(&comparison.effects[switch.effect].name);
    })
}
