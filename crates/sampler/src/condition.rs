//! A sweep of Metropolis updates over one condition of one gene.
//!
//! A *centred* update changes δ with the samples' proportions fixed, and mixes well where the reads determine those
//! proportions. Where they do not, δ and the proportions are strongly correlated. A *non-centred* update therefore
//! changes both: each log proportion keeps its standard score under the approximate gamma distribution implied by δ
//! and the sample's reads.
//!
//! Each kind of update is a separate `#[inline(never)]` function with its own `vectorize` call. Inlining all of them
//! into one function multiplies the compile time.

use fearless_simd::prelude::*;
use itertools::izip;

use crate::directions::{Direction, Directions};
use crate::dirichlet::{Component, ConditionalPrior, Dirichlet};
use crate::lanes::{CHAIN_COUNT, LN_ZERO, LaneMask, LaneRng, Lanes, Positive, average_lanes, exp, ln, splat};
use crate::model::{ConditionData, GeneModel, MAX_PRECISION, NormalPrior, SampleData};
use crate::sample_state::{SampleProposal, SampleState};

/// Early in warm-up, steps are enlarged at random for isoforms with more effective reads than this.
const LONG_STEP_READS: f32 = 100.0;
/// A larger log rescaling of a sample would saturate `exp`, so that its reads would no longer sum to λ.
const MAX_LN_RESCALING: f32 = 25.0;

/// The scale of a random-walk step.
#[derive(Clone, Copy)]
struct StepSize {
    value: f32,
}

impl StepSize {
    /// During warm-up, adapts towards an acceptance rate of 0.33.
    #[inline(always)]
    fn adapt_to_acceptance<S: Simd>(&mut self, accepted: LaneMask<S>, input: &SweepInput<S>) {
        if input.is_warm_up {
            let acceptance_rate = accepted.to_bitmask().count_ones() as f32 / CHAIN_COUNT as f32;
            self.value = (self.value * (acceptance_rate + 0.67)).clamp(1e-4, 8.0);
        }
    }
}

/// An approximate mean and variance.
struct LaneMoments<S: Simd> {
    mean: Lanes<S>,
    variance: Lanes<S>,
}

/// The values that are constant during one sweep of a condition.
pub struct SweepInput<'a, S: Simd> {
    pub simd: S,
    pub model: &'a GeneModel,
    pub samples: &'a [SampleData],
    /// The rate that other genes contribute to each link.
    pub external_rates: &'a [Lanes<S>],
    pub prior: ConditionalPrior<S>,
    pub sweep: usize,
    pub is_warm_up: bool,
    /// In early warm-up, a chain can be thousands of steps from the posterior mode.
    pub is_early_warm_up: bool,
}

impl<S: Simd> SweepInput<'_, S> {
    /// True in half of the sweeps, which use short steps.
    #[inline(always)]
    fn is_conservative(&self) -> bool {
        (self.sweep / 4 + self.sweep) % 2 == 1
    }

    /// Ambiguous reads are compatible with a proportion of zero, so proposals discount them as δ approaches zero,
    /// except in conservative sweeps.
    #[inline(always)]
    fn discount_reads(&self, effective_reads: f32, concentration: Lanes<S>) -> Lanes<S> {
        let square = concentration * concentration;
        if self.is_conservative() {
            splat(self.simd, effective_reads)
        } else {
            square / (square + 0.04) * effective_reads
        }
    }

    /// Approximates the moments of the log of a gamma variable whose shape is δ_k plus the discounted reads.
    #[inline(always)]
    fn approximate_log_gamma(&self, dirichlet: &Dirichlet<S>, isoform: usize, effective_reads: f32) -> LaneMoments<S> {
        let concentration = dirichlet.components[isoform].concentration.value;
        let shape = concentration + self.discount_reads(effective_reads, concentration);
        let inverse = 1.0 / shape;
        LaneMoments { mean: ln(shape + 0.5) - inverse, variance: inverse.mul_add(inverse, 1.0 / (shape + 0.5)) }
    }

    /// Approximates the moments of the log proportion of the isoform of `direction` in one sample.
    #[inline(always)]
    fn approximate_log_proportion(
        &self,
        dirichlet: &Dirichlet<S>,
        direction: &Direction,
        sample: usize,
    ) -> LaneMoments<S> {
        let moments = self.approximate_log_gamma(dirichlet, direction.isoform, direction.effective_reads[sample]);
        let ln_total = ln(dirichlet.precision.concentration.value + direction.effective_depths[sample]);
        LaneMoments { mean: moments.mean - ln_total, variance: moments.variance }
    }

    /// Approximates the moments of the log ratio of that isoform to the `major` one in one sample.
    #[inline(always)]
    fn approximate_log_ratio(
        &self,
        dirichlet: &Dirichlet<S>,
        direction: &Direction,
        major: usize,
        sample: usize,
    ) -> LaneMoments<S> {
        let data = &self.samples[sample];
        let major_reads = direction.effective_depths[sample] * (data.estimated_reads[major] as f32 / data.depth);
        let numerator = self.approximate_log_gamma(dirichlet, direction.isoform, direction.effective_reads[sample]);
        let denominator = self.approximate_log_gamma(dirichlet, major, major_reads);
        LaneMoments { mean: numerator.mean - denominator.mean, variance: numerator.variance + denominator.variance }
    }
}

/// Buffers that are reused between proposals.
pub struct ProposalBuffers<S: Simd> {
    dirichlet: Dirichlet<S>,
    samples: Vec<SampleProposal<S>>,
    /// One row of isoforms for scratch, then one per sample.
    reads: Vec<Positive<S>>,
}

impl<S: Simd> ProposalBuffers<S> {
    pub fn new(state: &ConditionState<S>) -> Self {
        Self { dirichlet: state.dirichlet.clone(), samples: Vec::new(), reads: Vec::new() }
    }
}

pub struct ConditionState<S: Simd> {
    pub samples: Vec<SampleState<S>>,
    pub dirichlet: Dirichlet<S>,
    directions: Directions,
    /// Indexed by isoform, then by whether the direction is balanced, then by whether the update is non-centred.
    mean_step_sizes: Vec<[[StepSize; 2]; 2]>,
    /// Indexed by whether the update is non-centred.
    precision_step_sizes: [StepSize; 2],
}

/// Draws the log of `value` plus uniform noise of this `half_width`.
#[inline(always)]
fn draw_jittered_log<S: Simd>(simd: S, rng: &mut LaneRng<S>, value: f64, half_width: f64) -> Lanes<S> {
    rng.draw_uniform().mul_add(2.0, -1.0).mul_add(half_width as f32, splat(simd, value.ln() as f32))
}

impl<S: Simd> ConditionState<S> {
    /// Initialises overdispersed chains around the quantifier's estimates.
    #[inline(never)]
    pub fn new(simd: S, model: &GeneModel, condition: &ConditionData, rng: &mut LaneRng<S>) -> Self {
        let (sample_data, isoform_count) = (model.get_samples(condition), model.isoform_count());
        let (mut mean_proportions, mut samples) = (vec![0.0; isoform_count], Vec::new());
        let dirichlet = simd.vectorize(
            #[inline(always)]
            || {
                for data in sample_data {
                    let total = data.estimated_reads.iter().sum::<f64>() + 0.5 * isoform_count as f64;
                    let mut initial_reads = Vec::with_capacity(isoform_count);
                    for (mean, reads) in mean_proportions.iter_mut().zip(&data.estimated_reads) {
                        let (proportion, half_width) = ((reads + 0.5) / total, (8.0 / (1.0 + reads).sqrt()).min(1.5));
                        *mean += proportion / sample_data.len() as f64;
                        initial_reads.push(Positive::from_log(draw_jittered_log(simd, rng, proportion, half_width)));
                    }
                    samples.push(SampleState::new(initial_reads, data));
                }
                let NormalPrior { mean, sd } = model.precision_prior;
                let ln_precision =
                    draw_jittered_log(simd, rng, f64::from(mean.clamp(0.0, 8.0)).exp(), f64::from(2.0 * sd).min(2.5))
                        .min(0.5 * MAX_PRECISION.ln() + 3.5);
                let mut components = Vec::with_capacity(isoform_count);
                for &proportion in &mean_proportions {
                    let concentration =
                        Positive::from_log(ln_precision + draw_jittered_log(simd, rng, proportion, 0.7));
                    components.push(Component::new(concentration, splat(simd, 0.0)));
                }
                Dirichlet::new(components)
            },
        );
        let step_sizes = [StepSize { value: 0.5 }; 2];
        let mut state = Self {
            samples,
            dirichlet,
            directions: Directions::default(),
            mean_step_sizes: vec![[step_sizes; 2]; isoform_count],
            precision_step_sizes: step_sizes,
        };
        state.fit_directions(model, condition);
        state
    }

    /// Fits the proposal directions to the current mean of the chains.
    pub fn fit_directions(&mut self, model: &GeneModel, condition: &ConditionData) {
        let compute_proportions = |sample: &SampleState<S>| {
            let mut proportions: Vec<f64> = sample.reads.iter().map(|reads| average_lanes(&reads.value)).collect();
            let total: f64 = proportions.iter().sum();
            proportions.iter_mut().for_each(|proportion| *proportion /= total);
            proportions
        };
        let sample_proportions: Vec<_> = self.samples.iter().map(compute_proportions).collect();
        let precision = average_lanes(&self.dirichlet.precision.concentration.log).exp();
        self.directions = Directions::new(model, condition, &sample_proportions, precision);
    }

    #[inline(always)]
    pub fn run_sweep(&mut self, input: &SweepInput<S>, rng: &mut LaneRng<S>, buffers: &mut ProposalBuffers<S>) {
        for (sample, data) in self.samples.iter_mut().zip(input.samples) {
            sample.update_total(input.model, data, input.external_rates, rng);
        }
        if input.model.isoform_count() == 1 {
            return;
        }
        let directions = std::mem::take(&mut self.directions);
        let selected = if input.sweep % 4 == 3 { &directions.coordinate } else { &directions.balanced };
        self.update_samples(selected, input, rng);
        for (isoform, component) in self.dirichlet.components.iter_mut().enumerate() {
            component.ln_proportion_sum = splat(input.simd, 0.0);
            for sample in &self.samples {
                component.ln_proportion_sum += sample.reads[isoform].log - sample.total.log;
            }
        }
        for direction in selected {
            self.update_mean(direction, false, input, rng, buffers);
            if direction.is_prior_dominated {
                self.update_mean(direction, true, input, rng, buffers);
            }
        }
        self.update_precision(None, input, rng, buffers);
        if input.sweep.is_multiple_of(2) && directions.balanced.iter().any(|direction| direction.is_prior_dominated) {
            // This must be last: it leaves the class rates stale until the next sweep's `update_total`.
            self.update_precision(Some(&directions), input, rng, buffers);
        }
        self.directions = directions;
    }

    /// Updates each sample's reads along each direction, with δ fixed.
    #[inline(never)]
    fn update_samples(&mut self, directions: &[Direction], input: &SweepInput<S>, rng: &mut LaneRng<S>) {
        input.simd.vectorize(
            #[inline(always)]
            || {
                let Dirichlet { components, precision } = &self.dirichlet;
                // An isoform with a proportion near zero can still have one read, which calls for shorter steps.
                let pseudo_count = f32::from(input.is_conservative());
                for direction in directions {
                    let concentration = components[direction.isoform].concentration.value;
                    for (index, (sample, data)) in self.samples.iter_mut().zip(input.samples).enumerate() {
                        let effective_reads = direction.effective_reads[index];
                        let data_curvature = input.discount_reads(effective_reads, concentration) + pseudo_count;
                        let inverse = 1.0 / concentration.mul_add(direction.prior_curvature, data_curvature);
                        let mut step = rng.draw_step() * inverse.mul_add(inverse, inverse).sqrt() * 2.0;
                        if input.is_early_warm_up && effective_reads > LONG_STEP_READS {
                            step *= exp(rng.draw_uniform() * (0.5 * (effective_reads / LONG_STEP_READS).ln()));
                        }
                        let counts = input.model.get_counts(data);
                        let proposal = sample.propose_step(counts, direction, index, step);
                        let mut ln_ratio = concentration.mul_add(step, proposal.ln_ratio)
                            - precision.concentration.value * proposal.ln_total_change;
                        for (&change, partner) in proposal.ln_partner_changes.iter().zip(&direction.partners) {
                            ln_ratio = components[partner.isoform].concentration.value.mul_add(change, ln_ratio);
                        }
                        sample.apply_proposal(counts, direction, &proposal, rng.draw_acceptance(ln_ratio));
                    }
                }
            },
        );
    }

    /// Accepts or rejects `proposed`. `ln_ratio` has all terms of the log Metropolis ratio but the density of δ.
    #[inline(always)]
    fn resolve_proposal(
        &mut self,
        proposed: &Dirichlet<S>,
        ln_ratio: Lanes<S>,
        input: &SweepInput<S>,
        rng: &mut LaneRng<S>,
    ) -> LaneMask<S> {
        let sample_count = self.samples.len() as f32;
        let ln_density_ratio = proposed.compute_ln_density(sample_count, input.prior)
            - self.dirichlet.compute_ln_density(sample_count, input.prior);
        let accepted = rng.draw_acceptance(ln_density_ratio + ln_ratio);
        self.dirichlet.assign_where(accepted, proposed);
        accepted
    }

    /// Updates δ along `direction`.
    #[inline(never)]
    fn update_mean(
        &mut self,
        direction: &Direction,
        is_non_centred: bool,
        input: &SweepInput<S>,
        rng: &mut LaneRng<S>,
        buffers: &mut ProposalBuffers<S>,
    ) {
        input.simd.vectorize(
            #[inline(always)]
            || {
                let ProposalBuffers { dirichlet: proposed, samples: proposals, .. } = buffers;
                let (isoform, is_balanced) = (direction.isoform, !direction.partners.is_empty());
                let mut step_size =
                    self.mean_step_sizes[isoform][usize::from(is_balanced)][usize::from(is_non_centred)];
                let mut ln_ratio = proposed.propose_mean(&self.dirichlet, direction, rng.draw_step() * step_size.value);
                proposals.clear();
                if is_non_centred {
                    for (index, (sample, data)) in self.samples.iter().zip(input.samples).enumerate() {
                        let source = input.approximate_log_proportion(&self.dirichlet, direction, index);
                        let target = input.approximate_log_proportion(proposed, direction, index);
                        let (ln_reads, scale) = (sample.reads[isoform].log, (target.variance / source.variance).sqrt());
                        let step = (ln_reads - source.mean).mul_add(scale, target.mean - ln_reads);
                        let proposal = sample.propose_step(input.model.get_counts(data), direction, index, step);
                        ln_ratio += proposal.ln_ratio + ln(scale);
                        proposed.components[isoform].ln_proportion_sum += step;
                        for (&change, partner) in proposal.ln_partner_changes.iter().zip(&direction.partners) {
                            proposed.components[partner.isoform].ln_proportion_sum += change;
                        }
                        if !is_balanced {
                            for component in &mut proposed.components {
                                component.ln_proportion_sum -= proposal.ln_total_change;
                            }
                        }
                        proposals.push(proposal);
                    }
                }
                let accepted = self.resolve_proposal(proposed, ln_ratio, input, rng);
                for (sample, data, proposal) in izip!(&mut self.samples, input.samples, &*proposals) {
                    sample.apply_proposal(input.model.get_counts(data), direction, proposal, accepted);
                }
                step_size.adapt_to_acceptance(accepted, input);
                self.mean_step_sizes[isoform][usize::from(is_balanced)][usize::from(is_non_centred)] = step_size;
            },
        );
    }

    /// Updates δ₊. With `non_centred`, each sample's log ratios to the major isoform change too, and λ is fixed.
    #[inline(never)]
    fn update_precision(
        &mut self,
        non_centred: Option<&Directions>,
        input: &SweepInput<S>,
        rng: &mut LaneRng<S>,
        buffers: &mut ProposalBuffers<S>,
    ) {
        input.simd.vectorize(
            #[inline(always)]
            || {
                let ProposalBuffers { dirichlet: proposed, reads, .. } = buffers;
                let (isoform_count, step_index) = (input.model.isoform_count(), usize::from(non_centred.is_some()));
                proposed
                    .propose_precision(&self.dirichlet, rng.draw_step() * self.precision_step_sizes[step_index].value);
                let zero = splat(input.simd, 0.0);
                let mut ln_ratio = zero;
                reads.clear();
                if let Some(&Directions { major, ref balanced, .. }) = non_centred {
                    reads.resize(isoform_count * (self.samples.len() + 1), Positive { value: zero, log: zero });
                    let (scratch, rows) = reads.split_at_mut(isoform_count);
                    for (index, (sample, row)) in
                        self.samples.iter().zip(rows.chunks_exact_mut(isoform_count)).enumerate()
                    {
                        row[major] = sample.reads[major];
                        let (mut total, ln_major) = (row[major].value, row[major].log);
                        for direction in &balanced[..isoform_count - 1] {
                            let source = input.approximate_log_ratio(&self.dirichlet, direction, major, index);
                            let target = input.approximate_log_ratio(proposed, direction, major, index);
                            let scale = (target.variance / source.variance).sqrt();
                            let deviation = sample.reads[direction.isoform].log - ln_major - source.mean;
                            row[direction.isoform] =
                                Positive::from_log(deviation.mul_add(scale, target.mean + ln_major));
                            total += row[direction.isoform].value;
                            ln_ratio += ln(scale);
                        }
                        let factor = Positive::new(sample.total.value / total);
                        for (new, old, component) in izip!(&mut *row, &sample.reads, &mut proposed.components) {
                            *new = Positive { value: new.value * factor.value, log: new.log + factor.log };
                            component.ln_proportion_sum += new.log - old.log;
                        }
                        ln_ratio +=
                            sample.compute_ln_likelihood_ratio(input.model, &input.samples[index], row, scratch);
                        ln_ratio =
                            factor.log.abs().simd_lt(MAX_LN_RESCALING).select(ln_ratio, splat(input.simd, LN_ZERO));
                    }
                }
                let accepted = self.resolve_proposal(proposed, ln_ratio, input, rng);
                for (sample, row) in self.samples.iter_mut().zip(reads.chunks_exact(isoform_count).skip(1)) {
                    for (current, &new) in sample.reads.iter_mut().zip(row) {
                        current.assign_where(accepted, new);
                    }
                }
                self.precision_step_sizes[step_index].adapt_to_acceptance(accepted, input);
            },
        );
    }
}
