//! Nucleotide sequences: FASTA files, and transcripts spliced from a genome.

use std::path::Path;

use isodelta_model::{NameIndex, Names, Placement, Strand, TranscriptId};

use crate::annotation::GeneModels;
use crate::input::{Text, decode_utf8};
use crate::{Error, Inputs, Result, format_list, quote_value};

/// Avoids short-circuiting, so that the loop vectorises.
fn is_sequence_line(line: &[u8]) -> bool {
    line.iter().fold(true, |is_valid, byte| is_valid & (byte.is_ascii_alphabetic() | (*byte == b'-')))
}

/// Calls `visit` with each FASTA record's name, up to the first space, and its bases in upper case.
pub fn for_each_sequence(path: &Path, inputs: &Inputs, mut visit: impl FnMut(&str, &[u8]) -> Result<()>) -> Result<()> {
    let (mut name, mut bases) = (None::<String>, Vec::new());
    Text::open(path, inputs)?.for_each_line(|line| {
        if let Some(header) = line.strip_prefix(b">") {
            let next_name = decode_utf8(header, path)?.split_whitespace().next();
            let next_name =
                next_name.ok_or_else(|| Error::new(path, "a sequence has no name", "Name it after the `>`"))?;
            name.replace(next_name.to_owned()).map_or(Ok(()), |name| visit(&name, &bases))?;
            bases.clear();
        } else if name.is_some() && is_sequence_line(line) {
            bases.extend(line.iter().map(u8::to_ascii_uppercase));
        } else if line[0] != b';' && line[0] != b'#' {
            let message = format!("{} is neither a FASTA header nor a sequence under one", quote_value(line));
            return Err(Error::new(path, message, "Give a FASTA file of nucleotides"));
        }
        Ok(())
    })?;
    visit(&name.ok_or_else(|| Error::new(path, "has no sequences", "Give a FASTA file"))?, &bases)
}

/// The complement of an upper-case `base`; `N` for an ambiguous one.
#[inline]
pub fn complement_base(base: u8) -> u8 {
    match base {
        b'A' => b'T',
        b'C' => b'G',
        b'G' => b'C',
        b'T' | b'U' => b'A',
        _ => b'N',
    }
}

/// Removes a `chr` prefix, and maps UCSC's `M` to Ensembl's `MT`.
fn normalize_chromosome_name(name: &str) -> &str {
    let name = match name.split_at_checked(3) {
        Some((prefix, remainder)) if prefix.eq_ignore_ascii_case("chr") => remainder,
        _ => name,
    };
    if name == "M" { "MT" } else { name }
}

/// Chromosome names, with lookup that ignores a `chr` prefix.
#[derive(Clone, Debug)]
pub struct ChromosomeIndex {
    /// The names as given.
    pub names: NameIndex,
    by_normalized_name: foldhash::HashMap<String, usize>,
}

impl ChromosomeIndex {
    /// Indexes distinct `chromosomes`.
    pub fn new(chromosomes: &Names) -> Self {
        let mut names = NameIndex::default();
        let by_normalized_name =
            chromosomes.iter().map(|name| (normalize_chromosome_name(name).to_owned(), names.intern(name))).collect();
        Self { names, by_normalized_name }
    }

    /// The index of the chromosome `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        let find_normalized = || self.by_normalized_name.get(normalize_chromosome_name(name)).copied();
        self.names.find(name.as_bytes(), 0).or_else(find_normalized)
    }
}

/// Named transcript sequences.
#[derive(Clone, Debug, Default)]
pub struct TranscriptSequences {
    /// The transcript names.
    pub names: NameIndex,
    /// The bases of each transcript, from 5' to 3', in upper case.
    pub bases: Vec<Vec<u8>>,
    /// If spliced from a genome, the length of each annotated chromosome; zero for one that the genome lacks.
    pub chromosome_lengths: Vec<usize>,
}

impl TranscriptSequences {
    /// Reads a FASTA file of transcripts.
    pub fn read(path: &Path, inputs: &Inputs) -> Result<Self> {
        let mut sequences = Self::default();
        for_each_sequence(path, inputs, |name, bases| {
            if !sequences.names.insert(name) {
                let message = format!("a second sequence is named {}, ending here", quote_value(name));
                return Err(Error::new(path, message, "Give each transcript a unique name"));
            }
            sequences.bases.push(bases.to_vec());
            Ok(())
        })?;
        Ok(sequences)
    }

    /// Splices the transcripts of `models` in catalog order, omitting those on chromosomes that the genome lacks.
    pub fn from_genome(genome_path: &Path, models: &GeneModels, inputs: &Inputs) -> Result<Self> {
        let GeneModels { catalog, transcript_models } = models;
        let transcripts = (0..catalog.transcript_count()).map(TranscriptId::new);
        let chromosomes = ChromosomeIndex::new(&transcript_models.chromosomes);
        let mut by_chromosome = vec![Vec::new(); transcript_models.chromosomes.len()];
        for transcript in transcripts.clone() {
            for (rank, placement) in transcript_models.iter_placements(transcript).enumerate() {
                by_chromosome[placement.chromosome as usize].push((rank, placement));
            }
        }
        let (mut spliced, mut genome_names) = (vec![Vec::new(); catalog.transcript_count()], Names::default());
        let mut chromosome_lengths = vec![0; by_chromosome.len()];
        for_each_sequence(genome_path, inputs, |name, bases| {
            genome_names.push(name);
            let Some(chromosome) = chromosomes.find(name) else { return Ok(()) };
            chromosome_lengths[chromosome] = bases.len();
            for (rank, Placement { transcript, strand, is_trans_spliced, exons, .. }) in
                std::mem::take(&mut by_chromosome[chromosome])
            {
                let sequence: &mut Vec<u8> = &mut spliced[transcript.index()];
                // A copy is used only if the genome lacks the transcript's own locus.
                if rank == 0 {
                    sequence.clear();
                } else if !is_trans_spliced && !sequence.is_empty() {
                    continue;
                }
                let offset = sequence.len();
                for exon in exons {
                    sequence.extend_from_slice(bases.get(exon.start as usize..exon.end as usize).ok_or_else(|| {
                        let [transcript, name] = [catalog.transcript(transcript), name].map(quote_value);
                        let message =
                            format!("{transcript} reaches base {} of {name}, which has {}", exon.end, bases.len());
                        Error::new(genome_path, message, "Give the genome assembly that the annotation refers to")
                    })?);
                }
                if strand == Strand::Reverse {
                    sequence[offset..].reverse();
                    sequence[offset..].iter_mut().for_each(|base| *base = complement_base(*base));
                }
            }
            Ok(())
        })?;
        let mut sequences = Self { chromosome_lengths, ..Self::default() };
        for (transcript, bases) in transcripts.zip(spliced) {
            if !bases.is_empty() && sequences.names.insert(catalog.transcript(transcript)) {
                sequences.bases.push(bases);
            }
        }
        if sequences.bases.is_empty() {
            let [in_genome, annotated] =
                [&genome_names, &transcript_models.chromosomes].map(|names| format_list(names.iter()));
            let message = format!("has the chromosomes {in_genome}, but the annotation has {annotated}");
            return Err(Error::new(genome_path, message, "Give a genome and an annotation from one source"));
        }
        Ok(sequences)
    }
}
