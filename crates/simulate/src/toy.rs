//! Synthetic inputs for the simulator: a toy genome, its annotation, and donor counts.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use isodelta_formats::Result;
use isodelta_formats::output::Staging;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::random::{Generator, Stream, create_generator, sample_normal, sample_poisson, sample_unit_gamma};

const CHROMOSOME: &str = "chr1";
const INTERGENIC_LENGTH: u32 = 500;
const DONORS_PER_GENE: usize = 3;

type Exons = Vec<Range<u32>>;

/// How an isoform differs from the full-length one. Directions are those of the genome, whatever the strand.
#[derive(Clone, Copy)]
enum Event {
    SkippedExon,
    RetainedIntron,
    ExtendedExon,
    AlternativeFirstExon,
    Truncation,
}

#[derive(Clone, Debug)]
struct ToyGene {
    strand: char,
    isoforms: Vec<Exons>,
}

/// A genome of one chromosome, with genes `G00001`… and isoforms `G00001.T1`…
#[derive(Clone, Debug)]
pub struct ToyGenome {
    genes: Vec<ToyGene>,
    length: u32,
    seed: u64,
}

/// Returns `full_length` and, for 90% of genes, an isoform that skips an exon and up to two with other events.
fn generate_isoforms(full_length: Exons, rng: &mut Generator) -> Vec<Exons> {
    let mut events = [Event::RetainedIntron, Event::ExtendedExon, Event::AlternativeFirstExon, Event::Truncation];
    events.shuffle(rng);
    let event_count = if rng.random_bool(0.1) { 0 } else { rng.random_range(1..=3) };
    let apply_event = |event| {
        let (mut exons, index) = (full_length.clone(), rng.random_range(1..full_length.len() - 1));
        match event {
            Event::SkippedExon => _ = exons.remove(index),
            Event::RetainedIntron => exons[index - 1].end = exons.remove(index).end,
            Event::ExtendedExon => exons[index].end += 90,
            Event::AlternativeFirstExon => exons[0] = full_length[0].end + 60..full_length[1].start - 80,
            Event::Truncation => exons.truncate(index + 1),
        }
        exons
    };
    let variants = [Event::SkippedExon].into_iter().chain(events).take(event_count).map(apply_event).collect_vec();
    [full_length].into_iter().chain(variants).collect()
}

impl ToyGenome {
    /// The name of the GTF file.
    pub const ANNOTATION_FILE: &str = "annotation.gtf";
    /// The name of the FASTA file.
    pub const GENOME_FILE: &str = "genome.fa";
    /// The name of the gene count table.
    pub const DONORS_FILE: &str = "donors.tsv";

    /// Generates the exons of `gene_count` genes.
    pub fn new(gene_count: usize, seed: u64) -> Self {
        let (rng, mut length) = (&mut create_generator(seed, Stream::Toy, &[0]), 0);
        let generate_gene = |_| {
            length += INTERGENIC_LENGTH;
            let exon_count = rng.random_range(4..=7);
            let generate_exon = |_| {
                let start = length + rng.random_range(260..500);
                length = start + rng.random_range(130..380);
                start..length
            };
            let exons = (0..exon_count).map(generate_exon).collect();
            ToyGene { strand: if rng.random() { '+' } else { '-' }, isoforms: generate_isoforms(exons, rng) }
        };
        Self { genes: (0..gene_count).map(generate_gene).collect(), length: length + INTERGENIC_LENGTH, seed }
    }

    /// Stages the three files. The donors have `sample_count` columns and a median of `median_reads`.
    pub fn write_files(&self, staging: &Staging, sample_count: usize, median_reads: f64) -> Result<()> {
        staging.write_file(Path::new(Self::ANNOTATION_FILE), |out| self.write_annotation(out))?;
        staging.write_file(Path::new(Self::GENOME_FILE), |out| self.write_genome(out))?;
        staging.write_file(Path::new(Self::DONORS_FILE), |out| self.write_donors(out, sample_count, median_reads))
    }

    fn write_annotation(&self, out: &mut dyn Write) -> io::Result<()> {
        for (gene, ToyGene { strand, isoforms }) in (1..).zip(&self.genes) {
            for (isoform, exons) in (1..).zip(isoforms) {
                let attributes = format!(
                    "gene_id \"G{gene:05}\"; transcript_id \"G{gene:05}.T{isoform}\"; gene_name \"TOY{gene}\"; \
                     transcript_biotype \"protein_coding\";"
                );
                let coding_span = exons[0].end - 60..exons[exons.len() - 1].start + 60;
                for exon in exons {
                    let cds = exon.start.max(coding_span.start)..exon.end.min(coding_span.end);
                    for (kind, Range { start, end }) in [("exon", exon), ("CDS", &cds)] {
                        writeln!(out, "{CHROMOSOME}\ttoy\t{kind}\t{}\t{end}\t.\t{strand}\t.\t{attributes}", start + 1)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn write_genome(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rng = create_generator(self.seed, Stream::Toy, &[1]);
        let bases = (0..self.length).map(|_| b"ACGT"[usize::from(rng.random::<u8>() & 3)]).collect_vec();
        writeln!(out, ">{CHROMOSOME}")?;
        bases.chunks(80).try_for_each(|line| out.write_all(line).and_then(|()| writeln!(out)))
    }

    /// Writes negative binomial counts with log-normal means and dispersions.
    fn write_donors(&self, out: &mut dyn Write, sample_count: usize, median_reads: f64) -> io::Result<()> {
        let rng = &mut create_generator(self.seed, Stream::Toy, &[2]);
        let size_factors = (0..sample_count).map(|_| rng.random_range(0.7..1.3)).collect_vec();
        writeln!(out, "gene\t{}", (1..=sample_count).map(|sample| format!("replicate{sample}")).join("\t"))?;
        for row in 1..=DONORS_PER_GENE * self.genes.len() {
            let mean = median_reads * sample_normal(rng, 0.0, 1.0).exp();
            let dispersion = 0.02 * sample_normal(rng, 0.0, 0.6).exp();
            let draw_count = |size_factor: &f64| {
                let rate = mean * size_factor * sample_unit_gamma(rng, dispersion);
                sample_poisson(rng, rate)
            };
            writeln!(out, "donor{row}\t{}", size_factors.iter().map(draw_count).join("\t"))?;
        }
        Ok(())
    }
}
