//! The combination of a gene's pair tests, with hypothesis weights that are fitted over all genes.

use isodelta_model::results::{MethodColumn, TestResult, Untested, Usage};
use isodelta_model::{Catalog, GeneId};
use isodelta_stats::calibration::Calibration;
use isodelta_stats::design::Comparison;
use isodelta_stats::multiple_testing::apply_sidak;
use isodelta_stats::weighting::{GroupResult, Hypothesis, HypothesisWeights, WeightedGroups, WeightingSettings};
use itertools::{Itertools, izip};

use crate::settings::PairsSettings;
use crate::tables::{GeneOutcome, ModelledTranscript, adjust_tests, build_usage_correction, build_usage_table};

/// One gene's tests in one comparison.
pub(super) struct UnweightedGene {
    pub pairs: Result<Vec<Hypothesis>, Untested>,
    /// Each pair's indices into `transcripts`.
    pub pair_isoforms: Vec<[usize; 2]>,
    pub transcripts: Vec<ModelledTranscript>,
}

impl From<Untested> for UnweightedGene {
    fn from(reason: Untested) -> Self {
        Self { pairs: Err(reason), pair_isoforms: Vec::new(), transcripts: Vec::new() }
    }
}

/// The total weight of the pairs that contain a tested transcript.
struct TranscriptWeight {
    gene: GeneId,
    transcript: usize,
    weight: f64,
}

/// The weighted gene tests of one comparison, before calibration.
pub(super) struct WeightedComparison {
    pub weights: HypothesisWeights,
    pub outcomes: Vec<GeneOutcome>,
    /// The log p-value of each tested gene's first pair. Unlike the gene's, it is uniform over its whole range.
    pub ln_major_pair_pvalues: Vec<f64>,
    /// In catalog order; `None` for an untested gene.
    gene_results: Vec<Option<GroupResult>>,
    transcript_weights: Vec<TranscriptWeight>,
}

impl WeightedComparison {
    /// Fits the hypothesis weights to `genes`, which is in catalog order, and tests each gene.
    pub fn new(genes: Vec<UnweightedGene>, settings: &WeightingSettings) -> Self {
        let groups = genes.iter().filter_map(|gene| gene.pairs.as_deref().ok()).collect_vec();
        let ln_major_pair_pvalues = groups.iter().map(|pairs| pairs[0].ln_pvalue).collect();
        let WeightedGroups { weights, results } = HypothesisWeights::fit(&groups, settings);
        let mut results = results.into_iter();
        let (mut outcomes, mut gene_results, mut transcript_weights) = (Vec::new(), Vec::new(), Vec::new());
        for (gene, UnweightedGene { pairs, pair_isoforms, transcripts }) in genes.into_iter().enumerate() {
            let result = pairs.map(|_| results.next().expect("`fit` returns one result per group"));
            if let Ok(result) = &result {
                let mut isoform_weights = vec![0.0; transcripts.len()];
                for (isoforms, &proportion) in izip!(&pair_isoforms, &result.weight_proportions) {
                    isoforms
                        .iter()
                        .for_each(|&isoform| isoform_weights[isoform] += result.weight * f64::from(proportion));
                }
                for (transcript, weight) in izip!(&transcripts, isoform_weights) {
                    if transcript.row.test.is_ok() {
                        transcript_weights.push(TranscriptWeight {
                            gene: GeneId::new(gene),
                            transcript: transcript.index,
                            weight,
                        });
                    }
                }
            }
            let test = result.as_ref().map(|result| TestResult::new(result.ln_pvalue)).map_err(|&reason| reason);
            outcomes.push(GeneOutcome { test, transcripts });
            gene_results.push(result.ok());
        }
        Self { weights, outcomes, ln_major_pair_pvalues, gene_results, transcript_weights }
    }

    /// Builds the tables. Transcripts are weighted last, because the stage-wise adjustment needs unweighted p-values.
    pub fn into_usage(
        self,
        catalog: &Catalog,
        comparison: &Comparison,
        calibration: &Calibration,
        settings: &PairsSettings,
    ) -> Usage {
        let correction = build_usage_correction(calibration, &self.outcomes, &self.ln_major_pair_pvalues);
        let mut usage = build_usage_table(catalog, comparison, self.outcomes, &correction);
        let unweighted_correction = correction.without_few_call_inflation();
        let build_column = |name: &str, get_value: &dyn Fn(&GroupResult) -> f64| {
            MethodColumn::from_numbers(name, self.gene_results.iter().map(|result| result.as_ref().map(get_value)))
        };
        usage.gene_columns = vec![
            build_column("pvalue_unweighted", &|result| {
                TestResult::new(unweighted_correction.correct_ln_pvalue(result.ln_unweighted_pvalue)).pvalue()
            }),
            build_column("weight", &|result| result.weight),
        ];
        let mean_weight = self.transcript_weights.iter().map(|entry| entry.weight).sum::<f64>()
            / self.transcript_weights.len() as f64;
        for TranscriptWeight { gene, transcript, weight } in self.transcript_weights {
            if let (Ok(test), Ok(gene_test)) = (&mut usage.transcripts[transcript].test, usage.genes[gene.index()].test)
            {
                let weight = settings.uniform_transcript_weight
                    + (1.0 - settings.uniform_transcript_weight) * weight / mean_weight;
                // A proportion cannot change unless the gene's usage does, so the maximum is a valid p-value.
                test.ln_pvalue = apply_sidak(test.ln_pvalue, weight.recip()).max(gene_test.ln_pvalue);
            }
        }
        adjust_tests(&mut usage.transcripts.iter_mut().map(|row| &mut row.test));
        usage
    }
}
