//! Finds the sequence of each expressed transcript for `simulate reads`.

use std::path::Path;

use foldhash::HashMap;
use isodelta_formats::annotation::GeneModels;
use isodelta_formats::sequences::TranscriptSequences;
use isodelta_formats::{Error, Result, quote_value};
use isodelta_model::TranscriptId;
use isodelta_simulate::reads::TranscriptSequence;

/// Maps each FASTA name to its index. A later kind of key overrides an earlier one, so an exact name always wins.
fn index_names(sequences: &TranscriptSequences) -> HashMap<&str, usize> {
    // GENCODE's headers continue after a `|`, and Ensembl's have a version suffix that its GTF lacks.
    let names = sequences.names.iter().zip(0..);
    let first_fields = names.clone().filter_map(|(name, index)| Some((name.split('|').next()?, index)));
    let unversioned = first_fields.clone().filter_map(|(name, index)| name.rsplit_once('.').map(|(id, _)| (id, index)));
    unversioned.chain(first_fields).chain(names).collect()
}

/// Looks up each of `names` in `models` and `sequences`. The paths identify those two in error messages.
pub(super) fn match_sequences<'a>(
    names: &[&str],
    GeneModels { catalog, transcript_models }: &GeneModels,
    annotation_path: &Path,
    sequences: &'a TranscriptSequences,
    fasta_path: &Path,
) -> Result<Vec<TranscriptSequence<'a>>> {
    let transcripts = (0..catalog.transcript_count()).map(TranscriptId::new);
    let transcripts: HashMap<_, _> =
        transcripts.map(|transcript| (catalog.transcript(transcript), transcript)).collect();
    let sequence_indices = index_names(sequences);
    let find_sequence = |&name: &&str| {
        let build_error = |path, hint| Error::new(path, format!("lacks {}, which has reads", quote_value(name)), hint);
        let Some(&transcript) = transcripts.get(name).filter(|&&id| transcript_models.compute_spliced_length(id) > 0)
        else {
            return Err(build_error(annotation_path, "Give the annotation that the counts were simulated for"));
        };
        let hint = "Give the sequence of the complete annotation, or simulate counts for the part that this file has";
        let bases = &sequences.bases[*sequence_indices.get(name).ok_or_else(|| build_error(fasta_path, hint))?][..];
        let exon_length = transcript_models.compute_spliced_length(transcript);
        if bases.len() != exon_length as usize {
            let message = format!("{} has {} bases, but its exons have {exon_length}", quote_value(name), bases.len());
            return Err(Error::new(fasta_path, message, "Give --genome instead"));
        }
        Ok(TranscriptSequence { transcript, bases })
    };
    names.iter().map(find_sequence).collect()
}
