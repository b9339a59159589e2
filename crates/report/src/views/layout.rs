//! The first line of the views: the samples, and how each comparison groups them.
//!
//! Format 1 fixes the JSON keys, so the fields are renamed where those differ.

use isodelta_splicing::phrases::{GroupPair, format_effect_phrase, format_group_name};
use isodelta_stats::design::{Comparison, Design, Effect};
use serde::{Deserialize, Serialize};

use crate::input::ReportInput;
use crate::strata::{Stratum, list_tested_variables, stratify_samples};

pub(crate) const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Deserialize, Serialize)]
struct EffectLayout {
    name: String,
    /// The indices of the baseline and the treatment group.
    #[serde(rename = "opposed")]
    group_pair: Option<[usize; 2]>,
    /// Such as "in treated than in control".
    #[serde(rename = "setting")]
    phrase: String,
    /// Whether the effect is per unit of a numeric variable.
    #[serde(rename = "isSlope")]
    is_slope: bool,
}

impl EffectLayout {
    fn new(comparison: &Comparison, effect: &Effect) -> Self {
        Self {
            name: effect.name.clone(),
            group_pair: GroupPair::from_effect(effect).map(|pair| [pair.baseline, pair.treatment]),
            phrase: format_effect_phrase(comparison, effect),
            is_slope: effect.weights.iter().any(|&weight| weight != 0.0 && weight.abs() != 1.0),
        }
    }
}

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct ComparisonLayout {
    pub name: String,
    groups: Vec<String>,
    effects: Vec<EffectLayout>,
    #[serde(rename = "lanes")]
    pub strata: Vec<Stratum>,
}

impl ComparisonLayout {
    fn new(design: &Design, comparison: &Comparison, is_contrast: bool) -> Self {
        let grouped_count: usize = comparison.groups.iter().map(|group| group.samples.len()).sum();
        // The groups of a numeric term are its extremes, which would omit the samples between them.
        let strata = if is_contrast || grouped_count == design.sample_count() {
            (comparison.groups.iter().enumerate())
                .map(|(index, group)| Stratum {
                    name: format_group_name(&group.name),
                    group: Some(index),
                    samples: group.samples.clone(),
                })
                .collect()
        } else {
            stratify_samples(&list_tested_variables(design), design.sample_count())
        };
        Self {
            name: comparison.name.clone(),
            groups: comparison.groups.iter().map(|group| format_group_name(&group.name)).collect(),
            effects: comparison.effects.iter().map(|effect| EffectLayout::new(comparison, effect)).collect(),
            strata,
        }
    }
}

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Layout {
    version: u32,
    #[serde(rename = "ofProteins")]
    is_proteomics: bool,
    #[serde(rename = "hasUsage")]
    has_usage: bool,
    methods: Vec<String>,
    pub samples: Vec<String>,
    /// The tested term, then each contrast.
    pub comparisons: Vec<ComparisonLayout>,
}

impl Layout {
    pub fn new(input: &ReportInput) -> Self {
        let comparisons = input.design.comparisons().iter().enumerate();
        Self {
            version: FORMAT_VERSION,
            is_proteomics: input.is_proteomics,
            has_usage: input.has_usage(),
            methods: input.methods.iter().map(|method| method.name.to_owned()).collect(),
            samples: input.list_sample_names().into_iter().map(str::to_owned).collect(),
            comparisons: comparisons
                .map(|(index, comparison)| ComparisonLayout::new(input.design, comparison, index > 0))
                .collect(),
        }
    }
}
