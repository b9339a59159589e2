//! The messages for the samples that quality control flags.

use isodelta_formats::quote_value;
use isodelta_methods::Prepared;
use isodelta_methods::qc::{self, SampleFlag};
use isodelta_stats::design::Design;

/// Returns a message for each flagged sample, and `None` for the others.
pub(crate) fn describe_sample_flags(prepared: &Prepared, design: &Design) -> Vec<Option<String>> {
    let format_flag = |name: String, flag: SampleFlag| match flag {
        SampleFlag::LowDepth { reads, median_reads } => {
            format!("Sample {name} has {reads:.0} reads where the median is {median_reads:.0}, so it has little weight")
        }
        SampleFlag::Mislabelled { labelled_group, similar_group } => {
            let groups = &design.comparisons()[0].groups;
            let [labelled, similar] = [labelled_group, similar_group].map(|group| quote_value(&groups[group].name));
            format!("Sample {name} is labelled {labelled} but looks like {similar}: check for a sample swap")
        }
        SampleFlag::Outlier { distance_ratio } => format!(
            "Sample {name} is an outlier, at {distance_ratio:.1} times the median distance from its replicates: check \
             its quality"
        ),
    };
    let flags = prepared.experiment.samples.iter().zip(qc::flag_samples(prepared, design));
    flags.map(|(sample, flag)| Some(format_flag(quote_value(&sample.name), flag?))).collect()
}
