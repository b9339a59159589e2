//! The tests of a unit in all effects of a comparison, joined by the Cauchy combination.

use isodelta_model::results::Estimate;
use isodelta_model::{Cancelled, Context};
use isodelta_stats::design::Design;
use isodelta_stats::dispersion::DispersionSettings;
use isodelta_stats::multiple_testing::{WeightedTest, combine_cauchy};
use itertools::{Itertools, izip};

use super::Variant;
use super::effect_tester::{Accuracy, EffectTester};
use super::error_model::SideErrors;
use super::split::{Feature, Splitter};
use crate::parameters::{EmpireParameters, ErrorCurves, TailMasses};

pub(super) struct ComparisonResult {
    pub ln_pvalue: f64,
    /// The log2 fold change of each estimable effect.
    pub changes: Vec<Estimate>,
}

struct FittedEffect<'a> {
    splitter: Splitter<'a>,
    tester: EffectTester,
}

pub(super) struct DesignTester<'a> {
    /// Indexed by comparison and effect; `None` for an effect that is not estimable.
    effects: Vec<Vec<Option<FittedEffect<'a>>>>,
}

fn combine_effects(ln_pvalues: impl Iterator<Item = f64>) -> Option<f64> {
    let tests = ln_pvalues.map(|ln_pvalue| WeightedTest { ln_pvalue, weight: 1.0 }).collect_vec();
    (!tests.is_empty()).then(|| combine_cauchy(&tests))
}

impl<'a> DesignTester<'a> {
    pub fn fit(
        design: &'a Design,
        units: &[&[Feature]],
        variant: Variant,
        settings: &DispersionSettings,
        context: &Context,
    ) -> Result<Self, Cancelled> {
        let fit_effect = |effect| {
            let Some(splitter) = Splitter::new(design, effect) else { return Ok(None) };
            let tester = EffectTester::fit(design, &splitter, units, variant, settings, context)?;
            Ok(Some(FittedEffect { splitter, tester }))
        };
        let effects =
            design.comparisons().iter().map(|comparison| comparison.effects.iter().map(fit_effect).try_collect());
        Ok(Self { effects: effects.try_collect()? })
    }

    /// Returns `None` if no effect of the comparison with this index is estimable in `unit`.
    pub fn test_unit(&self, comparison: usize, unit: &[Feature]) -> Option<ComparisonResult> {
        let results = self.effects[comparison].iter().enumerate().filter_map(|(index, effect)| {
            let FittedEffect { splitter, tester } = effect.as_ref()?;
            tester.test_unit(splitter, unit, index)
        });
        let results = results.collect_vec();
        Some(ComparisonResult {
            ln_pvalue: combine_effects(results.iter().map(|result| result.ln_pvalue))?,
            changes: results.iter().map(|result| result.change).collect(),
        })
    }

    /// Returns the log p-value of [`Self::test_unit`] without the fold changes.
    pub fn compute_ln_pvalue(&self, comparison: usize, unit: &[Feature], accuracy: Accuracy) -> Option<f64> {
        let effects = self.effects[comparison].iter().flatten();
        combine_effects(effects.filter_map(|effect| effect.tester.compute_ln_pvalue(&effect.splitter, unit, accuracy)))
    }

    /// Returns a function that gives a unit's log p-value, exact in the tail, under the `permuted` design.
    pub fn build_permuted_test(&self, permuted: &Design) -> impl Fn(&[Feature]) -> Option<f64> {
        let effects = izip!(&self.effects[0], &permuted.comparisons()[0].effects)
            .filter_map(|(fitted, effect)| Some((Splitter::new(permuted, effect)?, &fitted.as_ref()?.tester)))
            .collect_vec();
        move |unit| {
            combine_effects(
                effects
                    .iter()
                    .filter_map(|(splitter, tester)| tester.compute_ln_pvalue(splitter, unit, Accuracy::TailOnly)),
            )
        }
    }

    /// Reports the error distributions of the first effect.
    pub fn build_parameters(&self, size_factors: Option<Vec<f64>>, tail_masses: TailMasses) -> EmpireParameters {
        let error_grid = (-24..=24).map(|step| 0.25 * f64::from(step)).collect_vec();
        let tabulate_side = |side: &SideErrors| ErrorCurves {
            intensities: side.trend.knots.iter().map(|knot| knot.intensity).collect(),
            sds: side.trend.knots.iter().map(|knot| knot.variance.sqrt()).collect(),
            densities: error_grid.iter().map(|&error| side.compute_density(error)).collect(),
        };
        let first_effect = self.effects[0].first().and_then(Option::as_ref);
        let errors = first_effect.map(|effect| effect.tester.errors().sides.each_ref().map(tabulate_side));
        EmpireParameters { size_factors, errors, error_grid, tail_masses }
    }
}
