//! The chains of one gene: warm-up, convergence diagnostics, run doubling and restarts.

use fearless_simd::prelude::*;
use itertools::izip;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::condition::{ConditionState, ProposalBuffers, SweepInput};
use crate::dirichlet::ConditionalPrior;
use crate::lanes::{CHAIN_COUNT, LaneRng, Lanes, splat};
use crate::model::{GeneModel, NormalPrior, PRECISION_CORRELATION};
use crate::moments::{ConditionPosterior, RunningMoments};

/// Chains with a larger R-hat have not converged.
pub const MAX_RHAT: f64 = 1.1;
/// Chains are restarted if R-hat exceeds `RESTART_RHAT` after `RESTART_DRAWS` draws each.
const RESTART_RHAT: f64 = 1.3;
const RESTART_DRAWS: usize = 256;
const MAX_RESTARTS: usize = 2;

/// The seed and the run length.
#[derive(Clone, Copy)]
pub struct SamplerSettings<'a> {
    /// Together with [`GeneModel::stream`], determines a gene's random numbers.
    pub seed: u64,
    /// The sweeps before the first draw. Each restart doubles them.
    pub warm_up_sweeps: usize,
    /// The draws per chain before the first convergence check; an even number.
    pub min_draws: usize,
    /// The run is not doubled beyond this many draws per chain.
    pub max_draws: usize,
    /// Returns the effective sample size at which to stop, given the posterior so far.
    pub get_target_ess: &'a (dyn Fn(&GeneSummary) -> f64 + Sync),
}

impl Default for SamplerSettings<'_> {
    fn default() -> Self {
        Self { seed: 1, warm_up_sweeps: 48, min_draws: 64, max_draws: 2048, get_target_ess: &|_| 100.0 }
    }
}

/// The posterior of one gene, with its convergence diagnostics.
#[derive(Clone, Debug, Default)]
pub struct GeneSummary {
    /// The reported conditions.
    pub conditions: Vec<ConditionPosterior>,
    /// The maximum R-hat of those conditions.
    pub rhat: f64,
    /// Their minimum effective sample size.
    pub ess: f64,
    /// The number of draws, summed over the chains.
    pub draw_count: usize,
    /// The number of restarts.
    pub restart_count: usize,
}

pub struct GeneChains<S: Simd> {
    simd: S,
    pub model: GeneModel,
    rng: LaneRng<S>,
    pub conditions: Vec<ConditionState<S>>,
    /// One per condition; empty during warm-up and once the gene is finished.
    moments: Vec<RunningMoments<S>>,
    sweep_count: usize,
    restart_count: usize,
    /// The gene's own rate in each link, as last added to the cluster's slots.
    published_rates: Vec<Lanes<S>>,
    /// The same rates in the current state.
    link_rates: Vec<Lanes<S>>,
    /// `Some` once the gene is finished.
    pub summary: Option<GeneSummary>,
}

fn initialise_conditions<S: Simd>(simd: S, model: &GeneModel, rng: &mut LaneRng<S>) -> Vec<ConditionState<S>> {
    model.conditions.iter().map(|condition| ConditionState::new(simd, model, condition, rng)).collect()
}

impl<S: Simd> GeneChains<S> {
    pub fn new(simd: S, model: GeneModel, seed: u64) -> Self {
        let gene_seed = Xoshiro256PlusPlus::seed_from_u64(seed).random::<u64>().wrapping_add(model.stream);
        let mut rng = LaneRng::new(simd, &mut Xoshiro256PlusPlus::seed_from_u64(gene_seed));
        // A gene with nothing to report is sampled only because it competes for shared reads.
        let is_reported = model.isoform_count() > 1 && model.conditions.iter().any(|condition| condition.is_reported);
        let mut chains = Self {
            simd,
            conditions: initialise_conditions(simd, &model, &mut rng),
            rng,
            moments: Vec::new(),
            sweep_count: 0,
            restart_count: 0,
            published_rates: vec![splat(simd, 0.0); model.links.len()],
            link_rates: vec![splat(simd, 0.0); model.links.len()],
            summary: (!is_reported).then(GeneSummary::default),
            model,
        };
        chains.update_link_rates();
        chains
    }

    #[inline(never)]
    fn update_link_rates(&mut self) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                for (state, condition) in self.conditions.iter().zip(&self.model.conditions) {
                    for (sample, data) in state.samples.iter().zip(self.model.get_samples(condition)) {
                        sample.write_link_rates(&self.model, data, &mut self.link_rates);
                    }
                }
            },
        );
    }

    /// Adds the change in this gene's link rates since the last call to `slot_rates`.
    #[inline(never)]
    pub fn publish_rates(&mut self, slot_rates: &mut [Lanes<S>]) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                for (link, published, &rate) in izip!(&self.model.links, &mut self.published_rates, &self.link_rates) {
                    if let Some(slot) = link.slot {
                        slot_rates[slot] += rate - *published;
                        *published = rate;
                    }
                }
            },
        );
    }

    /// Runs `sweep_count` sweeps conditionally on the other genes' contributions to `slot_rates`.
    #[inline(never)]
    pub fn run_sweeps(&mut self, slot_rates: &[Lanes<S>], sweep_count: usize, settings: SamplerSettings) {
        let simd = self.simd;
        if self.conditions.is_empty() {
            return;
        }
        simd.vectorize(
            #[inline(always)]
            || {
                let mut external_rates = Vec::with_capacity(self.published_rates.len());
                for (link, &own_rate) in self.model.links.iter().zip(&self.published_rates) {
                    external_rates.push(match link.slot {
                        Some(slot) => (slot_rates[slot] - own_rate).max(0.0) + link.fixed_rate,
                        None => splat(simd, link.fixed_rate),
                    });
                }
                let mut buffers = ProposalBuffers::new(&self.conditions[0]);
                for _ in 0..sweep_count {
                    self.run_sweep(&external_rates, settings.warm_up_sweeps << self.restart_count, &mut buffers);
                    if self.summary.is_none() {
                        self.advance_schedule(settings);
                    }
                }
            },
        );
        self.update_link_rates();
    }

    #[inline(always)]
    fn run_sweep(&mut self, external_rates: &[Lanes<S>], warm_up_sweeps: usize, buffers: &mut ProposalBuffers<S>) {
        // The conditional distribution of one of n equicorrelated normal variables, given the others.
        let (NormalPrior { mean: prior_mean, sd }, rho) = (self.model.precision_prior, PRECISION_CORRELATION);
        let coefficient = rho / (1.0 + (self.conditions.len() as f32 - 2.0) * rho);
        let variance = sd * sd * (1.0 - (self.conditions.len() - 1) as f32 * rho * coefficient);
        for (index, condition) in self.model.conditions.iter().enumerate() {
            let mut mean = splat(self.simd, prior_mean);
            for (other_index, other) in self.conditions.iter().enumerate() {
                if other_index != index {
                    mean = (other.dirichlet.precision.concentration.log - prior_mean).mul_add(coefficient, mean);
                }
            }
            let input = SweepInput {
                simd: self.simd,
                model: &self.model,
                samples: self.model.get_samples(condition),
                external_rates,
                prior: ConditionalPrior { mean, variance },
                sweep: self.sweep_count,
                is_warm_up: self.sweep_count < warm_up_sweeps,
                is_early_warm_up: self.sweep_count < warm_up_sweeps / 3,
            };
            self.conditions[index].run_sweep(&input, &mut self.rng, buffers);
        }
        for (moments, condition) in self.moments.iter_mut().zip(&self.conditions) {
            moments.record_draw(&condition.dirichlet, &self.model.inverse_lengths);
        }
        self.sweep_count += 1;
    }

    /// Refits the proposals, starts recording, checks convergence or restarts, according to the sweep count.
    #[inline(never)]
    fn advance_schedule(&mut self, settings: SamplerSettings) {
        let warm_up_sweeps = settings.warm_up_sweeps << self.restart_count;
        if self.sweep_count == warm_up_sweeps / 4 || self.sweep_count == 5 * warm_up_sweeps / 8 {
            for (state, condition) in self.conditions.iter_mut().zip(&self.model.conditions) {
                state.fit_directions(&self.model, condition);
            }
        }
        let Some(draws) = self.sweep_count.checked_sub(warm_up_sweeps) else { return };
        if draws == 0 {
            let create_moments = |state: &ConditionState<S>| {
                RunningMoments::new(self.simd, &state.dirichlet, &self.model.inverse_lengths)
            };
            self.moments = self.conditions.iter().map(create_moments).collect();
        }
        // Split R-hat needs two halves of equal length, so checks happen only when the run has doubled.
        let first_half = settings.min_draws / 2;
        if !draws.is_multiple_of(first_half) || !(draws / first_half).is_power_of_two() {
            return;
        }
        if draws > first_half {
            let summary = self.summarise_draws(draws);
            let is_at_limit = draws >= settings.max_draws;
            if summary.rhat > RESTART_RHAT
                && (draws >= RESTART_DRAWS || is_at_limit)
                && self.restart_count < MAX_RESTARTS
            {
                return self.restart_chains();
            }
            if is_at_limit || summary.rhat <= MAX_RHAT && summary.ess >= (settings.get_target_ess)(&summary) {
                (self.summary, self.moments) = (Some(summary), Vec::new());
            }
        }
        self.moments.iter_mut().for_each(RunningMoments::merge_halves);
    }

    fn restart_chains(&mut self) {
        self.conditions = initialise_conditions(self.simd, &self.model, &mut self.rng);
        self.moments.clear();
        self.sweep_count = 0;
        self.restart_count += 1;
    }

    fn summarise_draws(&self, draws_per_chain: usize) -> GeneSummary {
        let conditions: Vec<ConditionPosterior> = izip!(&self.model.conditions, &self.moments)
            .filter(|(condition, _)| condition.is_reported)
            .map(|(condition, moments)| moments.compute_posterior(condition.group))
            .collect();
        GeneSummary {
            rhat: conditions.iter().map(|condition| condition.rhat).fold(1.0, f64::max),
            ess: conditions.iter().map(|condition| condition.ess).fold(f64::INFINITY, f64::min),
            draw_count: draws_per_chain * CHAIN_COUNT,
            restart_count: self.restart_count,
            conditions,
        }
    }
}
