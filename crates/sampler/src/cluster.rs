//! Gibbs sampling of the joint posterior of genes that share reads.
//!
//! Each gene is updated conditionally on the others. Genes with the same graph colour share no class, so they are
//! updated in parallel and the result does not depend on the thread count. A finished gene is updated only while a
//! neighbour is unfinished; any update schedule leaves the posterior invariant.

use std::ops::ControlFlow;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use crate::chains::{GeneChains, GeneSummary, SamplerSettings};
use crate::lanes::splat;
use crate::model::GeneModel;

/// The sweeps of an unfinished gene per round. A finished gene makes one.
const SWEEPS_PER_ROUND: usize = 4;

/// Is called once per round with the number of genes that have just finished. `Break` stops the sampling.
type ProgressCallback<'a> = dyn Fn(usize) -> ControlFlow<()> + Sync + 'a;
type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

/// Genes that are sampled jointly.
pub struct Cluster {
    /// The model of each gene.
    pub genes: Vec<GeneModel>,
    /// The number of accumulators that [`Link::slot`](crate::Link::slot) refers to.
    pub slot_count: usize,
}

/// Boxed tasks keep rayon from being instantiated once per instruction set.
fn run_tasks(tasks: Vec<Task>) {
    tasks.into_par_iter().for_each(|task| task());
}

impl Cluster {
    /// Samples the posterior of each gene, unless `on_progress` breaks.
    ///
    /// `on_progress` is called regularly with the number of genes that have finished since its last call.
    #[inline(never)]
    pub fn sample_posteriors(
        self,
        settings: SamplerSettings,
        on_progress: &ProgressCallback,
    ) -> ControlFlow<(), Vec<GeneSummary>> {
        dispatch!(Level::new(), simd => self
            .run_chains(simd, settings, on_progress)
            .map_continue(|genes| genes.into_iter().filter_map(|gene| gene.summary).collect()))
    }

    /// Colours the genes greedily, so that genes that share a slot differ.
    fn assign_colours(&self) -> Vec<usize> {
        let mut slot_colours: Vec<Vec<usize>> = vec![Vec::new(); self.slot_count];
        let assign_colour = |model: &GeneModel| {
            let used: foldhash::HashSet<usize> =
                model.iter_slots().flat_map(|slot| &slot_colours[slot]).copied().collect();
            let colour = (0..=used.len()).find(|colour| !used.contains(colour)).unwrap_or(0);
            model.iter_slots().for_each(|slot| slot_colours[slot].push(colour));
            colour
        };
        self.genes.iter().map(assign_colour).collect()
    }

    /// Returns the final state of each gene's chains.
    #[inline(never)]
    pub(crate) fn run_chains<S: Simd>(
        self,
        simd: S,
        settings: SamplerSettings,
        on_progress: &ProgressCallback,
    ) -> ControlFlow<(), Vec<GeneChains<S>>> {
        let colours = self.assign_colours();
        let colour_count = colours.iter().max().map_or(0, |max| max + 1);
        let mut initialised: Vec<Option<GeneChains<S>>> = self.genes.iter().map(|_| None).collect();
        let tasks = initialised.iter_mut().zip(self.genes).map(|(chains, model)| -> Task {
            Box::new(move || *chains = Some(GeneChains::new(simd, model, settings.seed)))
        });
        run_tasks(tasks.collect());
        let mut genes: Vec<GeneChains<S>> = initialised.into_iter().flatten().collect();
        let mut slot_rates = vec![splat(simd, 0.0); self.slot_count];
        genes.iter_mut().for_each(|gene| gene.publish_rates(&mut slot_rates));

        let mut previous_unfinished_count = genes.len();
        let mut last_active_round = vec![0; self.slot_count];
        for round in 1.. {
            let mut unfinished_count = 0;
            for gene in genes.iter().filter(|gene| gene.summary.is_none()) {
                unfinished_count += 1;
                gene.model.iter_slots().for_each(|slot| last_active_round[slot] = round);
            }
            on_progress(std::mem::replace(&mut previous_unfinished_count, unfinished_count) - unfinished_count)?;
            if unfinished_count == 0 {
                break;
            }
            let mut batches: Vec<Vec<&mut GeneChains<S>>> = (0..colour_count).map(|_| Vec::new()).collect();
            for (gene, &colour) in genes.iter_mut().zip(&colours) {
                if gene.summary.is_none() || gene.model.iter_slots().any(|slot| last_active_round[slot] == round) {
                    batches[colour].push(gene);
                }
            }
            for mut batch in batches {
                let rates = &slot_rates;
                let tasks = batch.iter_mut().map(|gene| -> Task {
                    let sweep_count = if gene.summary.is_none() { SWEEPS_PER_ROUND } else { 1 };
                    Box::new(move || gene.run_sweeps(rates, sweep_count, settings))
                });
                run_tasks(tasks.collect());
                batch.into_iter().for_each(|gene| gene.publish_rates(&mut slot_rates));
            }
        }
        ControlFlow::Continue(genes)
    }
}
