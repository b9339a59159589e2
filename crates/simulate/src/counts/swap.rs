//! The nonparametric simulator of EmpiReS, which creates changes by swapping real counts.
//!
//! Each transcript has one donor's counts. Two transcripts of different genes exchange their donors in the treated
//! samples, so their log fold changes are opposite and every library size is preserved.
//!
//! Donor means are estimated from the controls only, so that the treated samples keep their full variance around
//! them. Matching donors on the mean of all samples would remove half of that variance.

use isodelta_formats::annotation::GeneModels;
use isodelta_model::CancellationToken;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::candidates::{Candidate, CandidateGenes};
use super::classes::compute_effective_length;
use super::donor_pool::DonorPool;
use super::donors::Donors;
use super::gene::{ByCondition, Gene, Isoform};
use super::options::Changes;
use crate::random::{Generator, Stream, create_generator, sample_normal, sample_sign};
use crate::{Error, Result};

const MAX_ATTEMPTS: usize = 100;
const MIN_DE_LOG2FC: f64 = 0.4;
const MIN_DTU_LOG2FC: f64 = 0.45;
/// The probability that the major isoform of a gene with differential usage keeps its abundance.
const CONSTANT_MAJOR_PROBABILITY: f64 = 0.3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ChangeKind {
    Usage,
    Expression,
}

/// Draws a log2 fold change with a random sign. Its size is `effect`, or else `min_size + |N(0.8, 0.4²)|`.
fn draw_log2fc(min_size: f64, effect: Option<f64>, rng: &mut Generator) -> f64 {
    sample_sign(rng) * effect.unwrap_or_else(|| min_size + sample_normal(rng, 0.8, 0.4).abs())
}

/// Draws the log2 fold changes of the major and the minor isoform.
fn draw_isoform_log2fcs(kind: ChangeKind, effect: Option<f64>, rng: &mut Generator) -> [f64; 2] {
    if kind == ChangeKind::Expression {
        return [draw_log2fc(MIN_DE_LOG2FC, effect, rng); 2];
    }
    let major = if rng.random_bool(CONSTANT_MAJOR_PROBABILITY) { 0.0 } else { draw_log2fc(MIN_DTU_LOG2FC, None, rng) };
    [major, major + draw_log2fc(MIN_DTU_LOG2FC, effect, rng)]
}

/// The expressible genes. Genes and isoforms are in random order.
struct ShuffledCandidates {
    two_isoform_genes: Vec<Candidate>,
    single_isoform_genes: Vec<Candidate>,
}

fn shuffle_candidates(candidates: &CandidateGenes, rng: &mut Generator) -> ShuffledCandidates {
    let mut genes = candidates.genes.clone();
    genes.shuffle(rng);
    genes.iter_mut().for_each(|gene| gene.transcripts.shuffle(rng));
    let (two_isoform_genes, single_isoform_genes) =
        genes.into_iter().filter(|gene| candidates.is_expressible(gene)).partition(|gene| gene.transcripts.len() == 2);
    ShuffledCandidates { two_isoform_genes, single_isoform_genes }
}

struct SwapSimulator<'a> {
    donors: &'a Donors,
    columns: ByCondition<&'a [usize]>,
    models: &'a GeneModels,
    effect: Option<f64>,
    pool: DonorPool,
    /// The log2 means of random isoform pairs. Changed genes are centred on them, to match the unchanged genes.
    baselines: Vec<[f64; 2]>,
    rng: Generator,
    genes: Vec<Gene>,
}

impl SwapSimulator<'_> {
    /// Draws the log2 means of `isoform_count` isoforms. A single isoform has the summed mean of a pair.
    fn draw_baseline(&mut self, isoform_count: usize) -> Option<Vec<f64>> {
        let &[major, minor] = self.baselines.choose(&mut self.rng)?;
        Some(if isoform_count == 2 { vec![major, minor] } else { vec![(major.exp2() + minor.exp2()).log2()] })
    }

    /// Appends a gene whose isoforms have the donors of `donor_ranks`.
    fn add_gene(&mut self, candidate: Candidate, donor_ranks: &[ByCondition<usize>], has_dtu: bool) {
        let (mut abundance, mut isoforms) = (ByCondition::from_constant(0.0), Vec::new());
        for (transcript, ranks) in candidate.transcripts.into_iter().zip(donor_ranks) {
            let ByCondition { control, treated } = ranks.map(|rank| self.pool.get_donor(rank));
            let length = compute_effective_length(self.models, transcript);
            abundance.control += control.log2_mean.exp2() / length;
            abundance.treated += treated.log2_mean.exp2() / length;
            let control_counts = self.columns.control.iter().map(|&column| self.donors.get_count(control.row, column));
            let treated_counts = self.columns.treated.iter().map(|&column| self.donors.get_count(treated.row, column));
            isoforms.push(Isoform {
                transcript,
                counts: control_counts.chain(treated_counts).collect(),
                has_dtu,
                log2fc: treated.log2_mean - control.log2_mean,
                donor_rows: ByCondition { control: control.row, treated: treated.row },
            });
        }
        self.genes.push(Gene { id: candidate.gene, log2fc: (abundance.treated / abundance.control).log2(), isoforms });
    }

    /// Removes about `gene_count` of `candidates`, two at a time, and swaps their donors. Stops if no partners remain.
    fn add_changed_genes(&mut self, candidates: &mut Vec<Candidate>, gene_count: f64, kind: ChangeKind) {
        for _ in 0..((gene_count / 2.0).round() as usize).min(candidates.len() / 2) {
            let swap = (0..MAX_ATTEMPTS).find_map(|_| {
                let log2_means = self.draw_baseline(candidates[0].transcripts.len())?;
                let log2fcs = draw_isoform_log2fcs(kind, self.effect, &mut self.rng);
                Some((self.pool.take_swap_partners(&log2_means, &log2fcs)?, log2fcs))
            });
            let Some((partners, log2fcs)) = swap else { return };
            for (index, candidate) in candidates.split_off(candidates.len() - 2).into_iter().enumerate() {
                let assign_donors = |(ranks, log2fc): (&[usize; 2], f64)| ByCondition {
                    control: ranks[index],
                    treated: ranks[if log2fc == 0.0 { index } else { 1 - index }],
                };
                let donor_ranks = partners.iter().zip(log2fcs).map(assign_donors).collect_vec();
                self.add_gene(candidate, &donor_ranks, kind == ChangeKind::Usage);
            }
        }
    }

    fn add_unchanged_genes(&mut self, two_isoform_genes: Vec<Candidate>, single_isoform_genes: Vec<Candidate>) {
        let pairs = self.pool.draw_pairs(two_isoform_genes.len(), &mut self.rng);
        for (ranks, candidate) in pairs.into_iter().zip(two_isoform_genes) {
            ranks.into_iter().for_each(|rank| self.pool.mark_used(rank));
            self.add_gene(candidate, &ranks.map(ByCondition::from_constant), false);
        }
        for candidate in single_isoform_genes {
            if let Some(rank) = self.draw_baseline(1).and_then(|log2_means| self.pool.take_nearest(log2_means[0])) {
                self.add_gene(candidate, &[ByCondition::from_constant(rank)], false);
            }
        }
    }
}

/// Simulates genes from the donor `columns`, whose first half are the controls.
pub(super) fn simulate_genes(
    donors: &Donors,
    columns: &[usize],
    candidates: &CandidateGenes,
    changes: &Changes,
    effect: Option<f64>,
    seed: u64,
    cancellation: &CancellationToken,
) -> Result<Vec<Gene>> {
    let (control, treated) = columns.split_at(columns.len() / 2);
    let (dtu_fraction, de_fraction) = (changes.get_dtu_fraction(), changes.get_de_fraction());
    let mut rng = create_generator(seed, Stream::GeneSelection, &[]);
    let ShuffledCandidates { mut two_isoform_genes, mut single_isoform_genes } =
        shuffle_candidates(candidates, &mut rng);
    if two_isoform_genes.is_empty() && dtu_fraction > 0.0 {
        let hint = "Use --scenario inverted, which takes any isoforms, or --dtu 0";
        return Err(Error::new("no gene of the annotation has two isoforms that differ by a skipped exon", hint));
    }
    let ranked_donors = donors.rank_donors(control);
    let donor_pair_count = ranked_donors.len() / 2;
    // Single-isoform genes use only half of the remaining donors, so that the last one still finds a close mean.
    let max_genes = changes.genes.unwrap_or(usize::MAX).min(donor_pair_count);
    two_isoform_genes.truncate(max_genes);
    single_isoform_genes.truncate(max_genes - two_isoform_genes.len());
    let (two_isoform_count, single_isoform_count) = (two_isoform_genes.len() as f64, single_isoform_genes.len() as f64);

    let pool = DonorPool::new(ranked_donors);
    let pairs = pool.draw_pairs(donor_pair_count, &mut rng);
    let baselines = pairs.into_iter().map(|ranks| ranks.map(|rank| pool.get_donor(rank).log2_mean)).collect();
    let (columns, models) = (ByCondition { control, treated }, candidates.models);
    let mut simulator = SwapSimulator { donors, columns, models, effect, pool, baselines, rng, genes: Vec::new() };
    simulator.add_changed_genes(&mut two_isoform_genes, dtu_fraction * two_isoform_count, ChangeKind::Usage);
    cancellation.check_cancelled()?;
    simulator.add_changed_genes(&mut two_isoform_genes, de_fraction * two_isoform_count, ChangeKind::Expression);
    simulator.add_changed_genes(&mut single_isoform_genes, de_fraction * single_isoform_count, ChangeKind::Expression);
    cancellation.check_cancelled()?;
    simulator.add_unchanged_genes(two_isoform_genes, single_isoform_genes);
    Ok(simulator.genes)
}
