//! The state of one sample, and Metropolis proposals for it.
//!
//! The isoform and gene of each read are marginalised. A proposal therefore costs one logarithm per class, whatever
//! the read count, and mixing is not slowed by a latent allocation of the reads.

use fearless_simd::prelude::*;
use itertools::izip;

use crate::directions::{Direction, MAX_PARTNERS, Partner};
use crate::lanes::{LN_ZERO, LaneMask, LaneRng, Lanes, Positive, exp, ln_1p, splat};
use crate::model::{ABUNDANCE_SHAPE, ClassCount, GeneModel, Mask, SampleData, iter_bits};

/// Keeps class rates positive, because they are divisors.
const MIN_RATE: f32 = 1e-30;
/// Proposals beyond these bounds are rejected, because `f32` cannot represent their likelihood.
const MIN_PARTNER_READS: f32 = 1e-25;
const MAX_LN_READS: f32 = 30.0;

pub struct SampleState<S: Simd> {
    /// x, divided by [`SampleData::depth`].
    pub reads: Vec<Positive<S>>,
    /// λ, on the same scale.
    pub total: Positive<S>,
    /// The rate of each of the sample's class counts.
    class_rates: Vec<Lanes<S>>,
}

/// A proposed step along a [`Direction`].
#[derive(Clone, Copy)]
pub struct SampleProposal<S: Simd> {
    /// The proposed x of the direction's isoform, and its difference from the current value.
    reads: Positive<S>,
    increment: Lanes<S>,
    pub ln_partner_changes: [Lanes<S>; MAX_PARTNERS],
    pub ln_total_change: Lanes<S>,
    /// The log Metropolis ratio without the Dirichlet density.
    pub ln_ratio: Lanes<S>,
}

#[inline(always)]
fn compute_class_rate<S: Simd>(mask: Mask, model: &GeneModel, reads: &[Positive<S>]) -> Lanes<S> {
    let mut rate = splat(reads[0].value.simd, MIN_RATE);
    for isoform in iter_bits(mask) {
        rate = reads[isoform].value.mul_add(model.inverse_lengths[isoform], rate);
    }
    rate
}

impl<S: Simd> SampleState<S> {
    /// `total` and the class rates are placeholders until the first call of [`Self::update_total`].
    pub fn new(reads: Vec<Positive<S>>, data: &SampleData) -> Self {
        Self { total: reads[0], class_rates: vec![reads[0].value; data.counts.len()], reads }
    }

    /// Writes the gene's own rate in each of the sample's links, in reads per base.
    #[inline(always)]
    pub fn write_link_rates(&self, model: &GeneModel, data: &SampleData, link_rates: &mut [Lanes<S>]) {
        let linked_counts = &model.counts[data.counts.end - data.links.len()..data.counts.end];
        for (rate, count) in link_rates[data.links.clone()].iter_mut().zip(linked_counts) {
            *rate = compute_class_rate(model.masks[count.class], model, &self.reads) * data.depth;
        }
    }

    /// Recomputes the cached values from log x, which removes accumulated rounding errors, and then updates λ.
    #[inline(always)]
    pub fn update_total(
        &mut self,
        model: &GeneModel,
        data: &SampleData,
        external_rates: &[Lanes<S>],
        rng: &mut LaneRng<S>,
    ) {
        let zero = splat(self.total.value.simd, 0.0);
        let (mut total, mut expected_reads) = (zero, zero);
        for (reads, &length_ratio) in self.reads.iter_mut().zip(&data.length_ratios) {
            reads.value = exp(reads.log);
            total += reads.value;
            expected_reads = reads.value.mul_add(length_ratio * data.depth, expected_reads);
        }
        let counts = model.get_counts(data);
        for (rate, count) in self.class_rates.iter_mut().zip(counts) {
            *rate = compute_class_rate(model.masks[count.class], model, &self.reads);
        }

        let first_linked = counts.len() - data.links.len();
        let shape = ABUNDANCE_SHAPE + counts[..first_linked].iter().map(|count| count.reads).sum::<f32>();
        let step = rng.draw_step() * (2.2 / (0.5 * (shape + data.depth)).sqrt());
        let relative_change = exp(step) - 1.0;
        let mut ln_ratio = ln_1p(relative_change) * shape - expected_reads * relative_change;
        let external_rates = &external_rates[data.links.clone()];
        for (&rate, &external, count) in
            izip!(&self.class_rates[first_linked..], external_rates, &counts[first_linked..])
        {
            let total_rate = external.mul_add(data.depth.recip(), rate);
            ln_ratio = ln_1p(relative_change * rate / total_rate).mul_add(count.reads, ln_ratio);
        }
        let accepted = rng.draw_acceptance(ln_ratio);
        let (step, factor) = (accepted.select(step, zero), accepted.select(relative_change, zero) + 1.0);
        for reads in &mut self.reads {
            *reads = Positive { value: reads.value * factor, log: reads.log + step };
        }
        self.total = Positive::new(total * factor);
        for rate in &mut self.class_rates {
            *rate *= factor;
        }
        for (rate, &external) in self.class_rates[first_linked..].iter_mut().zip(external_rates) {
            *rate = external.mul_add(data.depth.recip(), *rate);
        }
    }

    /// Proposes to add `step` to log x of the direction's isoform. `sample` is the index within the condition.
    #[inline(always)]
    pub fn propose_step(
        &self,
        counts: &[ClassCount],
        direction: &Direction,
        sample: usize,
        step: Lanes<S>,
    ) -> SampleProposal<S> {
        let (current, zero) = (self.reads[direction.isoform], splat(step.simd, 0.0));
        let reads = Positive::from_log(current.log + step);
        let increment = reads.value - current.value;
        let mut proposal = SampleProposal {
            reads,
            increment,
            ln_partner_changes: [zero; MAX_PARTNERS],
            ln_total_change: zero,
            ln_ratio: increment * -direction.total_slopes[sample],
        };
        for (count, &rate) in counts.iter().zip(&self.class_rates) {
            let slope = direction.class_slopes[count.class];
            if slope != 0.0 {
                proposal.ln_ratio = ln_1p(increment * slope / rate).mul_add(count.reads, proposal.ln_ratio);
            }
        }
        let mut min_partner_reads = splat(step.simd, 1.0);
        for (change, &Partner { isoform, coefficient }) in
            proposal.ln_partner_changes.iter_mut().zip(&direction.partners)
        {
            let value = self.reads[isoform].value;
            *change = ln_1p(increment * coefficient / value);
            // A partner changes additively, so its density is with respect to x and not log x.
            proposal.ln_ratio -= *change;
            min_partner_reads = min_partner_reads.min(value).min(increment.mul_add(coefficient, value));
        }
        if direction.partners.is_empty() {
            proposal.ln_total_change = ln_1p(increment / self.total.value);
            proposal.ln_ratio = proposal.ln_total_change.mul_add(ABUNDANCE_SHAPE, proposal.ln_ratio);
        }
        let is_representable = min_partner_reads.simd_gt(MIN_PARTNER_READS) & reads.log.simd_lt(MAX_LN_READS);
        proposal.ln_ratio = is_representable.select(proposal.ln_ratio, splat(step.simd, LN_ZERO));
        proposal
    }

    /// Applies `proposal` in the `accepted` chains.
    #[inline(always)]
    pub fn apply_proposal(
        &mut self,
        counts: &[ClassCount],
        direction: &Direction,
        proposal: &SampleProposal<S>,
        accepted: LaneMask<S>,
    ) {
        let zero = splat(proposal.increment.simd, 0.0);
        let increment = accepted.select(proposal.increment, zero);
        self.reads[direction.isoform].assign_where(accepted, proposal.reads);
        for (&change, &Partner { isoform, coefficient }) in proposal.ln_partner_changes.iter().zip(&direction.partners)
        {
            let reads = &mut self.reads[isoform];
            reads.value = increment.mul_add(coefficient, reads.value);
            reads.log += accepted.select(change, zero);
        }
        if direction.partners.is_empty() {
            self.total.value += increment;
            self.total.log += accepted.select(proposal.ln_total_change, zero);
        }
        for (count, rate) in counts.iter().zip(&mut self.class_rates) {
            *rate = increment.mul_add(direction.class_slopes[count.class], *rate).max(MIN_RATE);
        }
    }

    /// Returns the log likelihood ratio of `proposed` reads to the current ones. `increments` is scratch.
    #[inline(always)]
    pub fn compute_ln_likelihood_ratio(
        &self,
        model: &GeneModel,
        data: &SampleData,
        proposed: &[Positive<S>],
        increments: &mut [Positive<S>],
    ) -> Lanes<S> {
        let mut ln_ratio = splat(self.total.value.simd, 0.0);
        for (isoform, increment) in increments.iter_mut().enumerate() {
            increment.value = proposed[isoform].value - self.reads[isoform].value;
            ln_ratio = increment.value.mul_add(-data.depth * data.length_ratios[isoform], ln_ratio);
        }
        for (count, &rate) in model.get_counts(data).iter().zip(&self.class_rates) {
            let rate_change = compute_class_rate(model.masks[count.class], model, increments);
            ln_ratio = ln_1p(rate_change / rate).mul_add(count.reads, ln_ratio);
        }
        ln_ratio
    }
}
