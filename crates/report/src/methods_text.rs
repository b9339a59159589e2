//! The methods paragraph for a paper, and its references.

use isodelta_splicing::phrases::format_group_name;
use itertools::Itertools;

use crate::input::ReportInput;

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Reference {
    /// The in-text citation.
    citation: &'static str,
    entry: &'static str,
}

const REFERENCES: [Reference; 6] = [
    Reference {
        citation: "Ammar et al., 2019",
        entry: "Ammar C, Gruber M, Csaba G, Zimmer R (2019). Molecular & Cellular Proteomics 18:1880. \
            doi:10.1074/mcp.RA119.001509",
    },
    Reference {
        citation: "Benjamini and Hochberg, 1995",
        entry: "Benjamini Y, Hochberg Y (1995). Journal of the Royal Statistical Society B 57:289. \
            doi:10.1111/j.2517-6161.1995.tb02031.x",
    },
    Reference {
        citation: "Csaba et al., 2020",
        entry: "Csaba G, Berchtold E, Hadziahmetovic A, Gruber M, Ammar C, Zimmer R (2020). bioRxiv. \
            doi:10.1101/2020.08.23.234237",
    },
    Reference {
        citation: "Liu and Xie, 2020",
        entry: "Liu Y, Xie J (2020). Journal of the American Statistical Association 115:393. \
            doi:10.1080/01621459.2018.1554485",
    },
    Reference {
        citation: "Tiberi and Robinson, 2020",
        entry: "Tiberi S, Robinson MD (2020). Genome Biology 21:69. doi:10.1186/s13059-020-01967-8",
    },
    Reference {
        citation: "Van den Berge et al., 2017",
        entry: "Van den Berge K, Soneson C, Robinson MD, Clement L (2017). Genome Biology 18:151. \
            doi:10.1186/s13059-017-1277-0",
    },
];

fn describe_method(name: &str) -> &'static str {
    match name {
        "pairs" => {
            "the pairs method, which tests each pair of a gene's isoforms for a shift of reads under the \
            equivalence-class likelihood, with dispersions estimated across genes by empirical Bayes, and combines \
            the pairs by the Cauchy combination test (Liu and Xie, 2020), with weights fitted across genes and \
            calibration by permutation of the labels"
        }
        "bandits" => {
            "a reimplementation of the Bayesian Dirichlet-multinomial model of BANDITS (Tiberi and Robinson, 2020)"
        }
        "empires" => {
            "a reimplementation of EmpiReS (Csaba et al., 2020), which tests differences of fold changes against \
            empirical error distributions"
        }
        "empire" => {
            "a reimplementation of EmpiRe (Csaba et al., 2020), which tests fold changes against empirical error \
            distributions"
        }
        "ms-empire" => {
            "a reimplementation of MS-EmpiRe (Ammar et al., 2019), which tests peptide fold changes against \
            empirical error distributions"
        }
        _ => "a weighted linear model of log normalised counts, with dispersions moderated across genes",
    }
}

pub(crate) fn format_methods(input: &ReportInput) -> String {
    let (primary, comparison) = (input.get_primary_method(), &input.design.comparisons()[0]);
    let sample_count = input.design.sample_count();
    if comparison.effects.is_empty() {
        let method = describe_method(primary.name);
        return format!(
            "Isoform proportions in {sample_count} samples were estimated with isodelta {VERSION}, by {method}."
        );
    }
    let mut text = format!(
        "We analysed {sample_count} samples with isodelta {VERSION}, from {}, under the design {}, testing {} with {} \
        as the baseline.",
        input.record["input_kind"].as_str().unwrap_or_default().replace("count table", "a table of transcript counts"),
        input.design.format_formula(),
        comparison.name,
        format_group_name(&comparison.groups[0].name),
    );
    if input.has_usage() {
        text += &format!(" Differential transcript usage was tested with {}.", describe_method(primary.name));
    }
    let quantity = if input.is_proteomics { "protein abundance" } else { "gene expression" };
    text += &format!(" Differential {quantity} was tested with {}.", describe_method(primary.get_expression_method()));
    if input.methods.len() > 1 {
        let other_methods = input.methods[1..].iter().map(|method| describe_method(method.name)).join("; and with ");
        text += &format!(" The calls were compared with those made with {other_methods}.");
    }
    text += " P-values were adjusted for multiple testing (Benjamini and Hochberg, 1995), and changes were called at a \
        false discovery rate of 5%.";
    if input.has_usage() {
        text += " The isoforms of a called gene were confirmed by stage-wise testing (Van den Berge et al., 2017).";
    }
    if input.transcript_models.is_some() {
        text += " Splicing events were derived from the annotated exons of the two isoforms whose proportions changed most.";
    }
    text
}

/// The bibliography entries that `text` cites.
pub(crate) fn list_references(text: &str) -> Vec<&'static str> {
    REFERENCES.iter().filter(|reference| text.contains(reference.citation)).map(|reference| reference.entry).collect()
}
