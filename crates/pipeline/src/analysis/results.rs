//! The in-memory results of `compare` and `expression`.

use isodelta_methods::{Fitted, FittedParameters, MethodSettings, Prepared, UsageMethod};
use isodelta_model::results::{GeneExpression, Usage};
use isodelta_model::{Catalog, Context, Sample, TranscriptModels};
use isodelta_stats::design::Design;
use serde::Serialize;

use super::record::RunRecord;
use crate::options::get_variant_name;
use crate::{Export, Method, Result};

/// The parameters that a method estimated across genes, which `run.json` has under `learnt`.
#[derive(Debug, Serialize)]
pub(crate) struct MethodParameters {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<FittedParameters>,
    pub expression: FittedParameters,
}

/// The results of one method, in the layout of [`Analysis`].
#[derive(Debug)]
pub struct MethodResults {
    /// The value of `--method`.
    pub name: String,
    /// Transcript usage in each comparison; empty if only expression was tested.
    pub usage: Vec<Usage>,
    /// Gene expression in each comparison.
    pub expression: Vec<Vec<GeneExpression>>,
    pub(crate) parameters: MethodParameters,
}

impl MethodResults {
    /// Runs the usage test of `method` and its expression test, in parallel.
    pub(crate) fn run_tests(
        name: Method,
        method: &dyn UsageMethod,
        prepared: &Prepared,
        design: &Design,
        context: &Context,
    ) -> Result<Self> {
        let settings = MethodSettings::default();
        let (usage, expression) = rayon::join(
            || method.test_usage(prepared, design, &settings, context),
            || method.test_expression(prepared, design, &settings, context),
        );
        Ok(Self::new(name, Some(usage?), expression?))
    }

    pub(crate) fn new(
        name: impl Serialize,
        usage: Option<Fitted<Usage>>,
        expression: Fitted<Vec<GeneExpression>>,
    ) -> Self {
        let (usage, usage_parameters) = usage.map(|usage| (usage.comparisons, usage.parameters)).unzip();
        Self {
            name: get_variant_name(name),
            usage: usage.unwrap_or_default(),
            expression: expression.comparisons,
            parameters: MethodParameters { usage: usage_parameters, expression: expression.parameters },
        }
    }
}

/// The method-independent data of an analysis.
pub(crate) struct FeatureData {
    pub catalog: Catalog,
    pub mean_reads: Vec<f64>,
    pub log_expression: Vec<Vec<f64>>,
    pub is_proteomics: bool,
}

/// The results of [`compare`](fn@crate::compare) or [`expression`](fn@crate::expression), in catalog order.
#[derive(Debug)]
pub struct Analysis {
    /// The genes and transcripts.
    pub catalog: Catalog,
    /// The design. `usage` and `expression` follow its comparisons: the tested term, and then each contrast.
    pub design: Design,
    /// Each transcript's mean read count per sample.
    pub reads: Vec<f64>,
    /// Transcript usage in each comparison; empty if only expression was tested.
    pub usage: Vec<Usage>,
    /// Gene expression in each comparison.
    pub expression: Vec<Vec<GeneExpression>>,
    /// The results of each method after the first.
    pub more_methods: Vec<MethodResults>,
    /// Whether the genes are proteins, the transcripts their peptides, and the reads intensities.
    pub of_proteins: bool,
    pub(crate) transcript_models: Option<TranscriptModels>,
    /// Empty if only expression was tested.
    pub(crate) samples: Vec<Sample>,
    /// Each gene's log expression by sample; empty for a gene below the count filter.
    pub(crate) log_expression: Vec<Vec<f64>>,
    pub(crate) method_name: String,
    pub(crate) parameters: MethodParameters,
    pub(crate) exports: Vec<Export>,
    pub(crate) record: RunRecord,
}

/// One method's results, whether it is the first of an [`Analysis`] or an additional one.
#[derive(Clone, Copy)]
pub(super) struct MethodView<'a> {
    pub name: &'a str,
    pub usage: &'a [Usage],
    pub expression: &'a [Vec<GeneExpression>],
    pub parameters: &'a MethodParameters,
}

impl Analysis {
    /// `methods` must not be empty.
    pub(crate) fn new(
        features: FeatureData,
        design: Design,
        mut methods: Vec<MethodResults>,
        record: RunRecord,
    ) -> Self {
        let MethodResults { name, usage, expression, parameters } = methods.remove(0);
        Self {
            catalog: features.catalog,
            design,
            reads: features.mean_reads,
            usage,
            expression,
            more_methods: methods,
            of_proteins: features.is_proteomics,
            transcript_models: None,
            samples: Vec::new(),
            log_expression: features.log_expression,
            method_name: name,
            parameters,
            exports: Vec::new(),
            record,
        }
    }

    pub(super) fn get_primary_method(&self) -> MethodView<'_> {
        MethodView {
            name: &self.method_name,
            usage: &self.usage,
            expression: &self.expression,
            parameters: &self.parameters,
        }
    }

    pub(super) fn iter_more_methods(&self) -> impl Iterator<Item = MethodView<'_>> {
        self.more_methods.iter().map(|MethodResults { name, usage, expression, parameters }| MethodView {
            name,
            usage,
            expression,
            parameters,
        })
    }
}
