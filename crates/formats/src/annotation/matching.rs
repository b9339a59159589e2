//! Matching quantified transcript names to an annotation that formats them differently.
//!
//! Exact matches come first. Each later rule normalises the names on both sides, and joins two unmatched names
//! only if no other name on either side has the same normal form. So `AT1G01010.1` never matches `AT1G01010.2`,
//! and a `_PAR_Y` copy never matches the transcript on X.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use isodelta_model::NameIndex;
use serde::Serialize;

const PAR_SUFFIX: &str = "_PAR_Y";

/// A matching rule that matched at least one name.
#[derive(Clone, Debug, Serialize)]
pub struct MatchingStep {
    /// The description of the rule.
    pub rule: &'static str,
    /// The number of transcripts that it matched.
    pub transcripts: usize,
    /// The fraction of the reads whose transcripts were still unmatched after it.
    pub reads_left_unmatched: f64,
}

impl MatchingStep {
    /// Describes a `rule` after which the names have these `matches` and `reads`; `None` if it matched no `transcripts`.
    pub(super) fn new(
        rule: &'static str,
        transcripts: usize,
        matches: &[Option<usize>],
        reads: &[f64],
    ) -> Option<Self> {
        (transcripts > 0).then(|| {
            // Without reads, all names have equal weight.
            let reads = if reads.iter().any(|&reads| reads > 0.0) { reads } else { &vec![1.0; matches.len()] };
            let unmatched = matches.iter().zip(reads).filter(|(index, _)| index.is_none());
            Self {
                rule,
                transcripts,
                reads_left_unmatched: unmatched.fold(0.0, |sum, (_, reads)| sum + reads) / reads.iter().sum::<f64>(),
            }
        })
    }
}

pub(super) struct NameMatches {
    /// The index in the annotation of each quantified name.
    pub indices: Vec<Option<usize>>,
    pub steps: Vec<MatchingStep>,
}

impl NameMatches {
    pub fn count_matches(&self) -> usize {
        self.indices.iter().flatten().count()
    }
}

type Normalizer = for<'a> fn(&'a str) -> Cow<'a, str>;

struct Rule {
    description: &'static str,
    normalize_quantified: Normalizer,
    normalize_annotated: Normalizer,
}

impl Rule {
    const fn new(description: &'static str, normalize_quantified: Normalizer, normalize_annotated: Normalizer) -> Self {
        Self { description, normalize_quantified, normalize_annotated }
    }
}

const RULES: [Rule; 8] = [
    Rule::new(
        "first field of pipe-joined names",
        |name| get_first_field(name).into(),
        |name| get_first_field(name).into(),
    ),
    Rule::new("prefix removed", remove_prefix, remove_prefix),
    Rule::new("version removed from quantified names", remove_version, remove_prefix),
    Rule::new("version removed from annotated names", remove_prefix, remove_version),
    Rule::new("suffix after the version removed", remove_version_suffix, remove_version_suffix),
    Rule::new("differing versions ignored", remove_accession_version, remove_accession_version),
    Rule::new("name after the identifier removed", remove_appended_name, remove_prefix),
    Rule::new("letter case ignored", fold_case, fold_case),
];

pub(super) fn get_first_field(name: &str) -> &str {
    name.split_once('|').map_or(name, |(first, _)| first)
}

/// Strips the feature-type prefix that GFF3 files put on identifiers.
pub(super) fn strip_gff_prefix(name: &str) -> &str {
    let prefixes = ["transcript:", "gene:", "rna-", "gene-", "Transcript:", "Gene:", "Pseudogene:", "mRNA:"];
    prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
}

fn remove_prefix(name: &str) -> Cow<'_, str> {
    strip_gff_prefix(get_first_field(name)).into()
}

/// Splits off `delimiter` and the digits that follow it at the end of `name`.
fn strip_numeric_suffix(name: &str, delimiter: char) -> Option<&str> {
    let (stem, suffix) = name.rsplit_once(delimiter)?;
    (!suffix.is_empty() && suffix.bytes().all(|byte| byte.is_ascii_digit())).then_some(stem)
}

/// Turns `ENST1.7_2` into `ENST1.7`.
fn strip_version_suffix(name: &str) -> &str {
    strip_numeric_suffix(name, '_').filter(|stem| strip_numeric_suffix(stem, '.').is_some()).unwrap_or(name)
}

/// Applies `strip` to the unprefixed name, keeping any [`PAR_SUFFIX`].
fn strip_before_par_suffix<'a>(name: &'a str, strip: fn(&str) -> &str) -> Cow<'a, str> {
    let name = strip_gff_prefix(get_first_field(name));
    match name.strip_suffix(PAR_SUFFIX) {
        Some(stem) => format!("{}{PAR_SUFFIX}", strip(stem)).into(),
        None => strip(name).into(),
    }
}

fn remove_version_suffix(name: &str) -> Cow<'_, str> {
    strip_before_par_suffix(name, strip_version_suffix)
}

fn remove_version(name: &str) -> Cow<'_, str> {
    strip_before_par_suffix(name, |name| strip_numeric_suffix(strip_version_suffix(name), '.').unwrap_or(name))
}

/// Turns `ENST1.7_ABC-201`, from RSEM's `--append-names`, into `ENST1.7`.
fn remove_appended_name(name: &str) -> Cow<'_, str> {
    let name = strip_gff_prefix(get_first_field(name));
    let follows_digit = |&offset: &usize| name[..offset].ends_with(|c: char| c.is_ascii_digit());
    match name.match_indices('_').map(|(offset, _)| offset).find(follows_digit) {
        Some(offset) if name[offset..].starts_with(PAR_SUFFIX) => name[..offset + PAR_SUFFIX.len()].into(),
        Some(offset) if name[offset..].contains(char::is_alphabetic) => name[..offset].into(),
        _ => name.into(),
    }
}

/// Removes the version of an Ensembl or RefSeq accession. In other identifiers that number may name the isoform.
fn remove_accession_version(name: &str) -> Cow<'_, str> {
    let unprefixed = remove_prefix(name);
    let is_accession = ["ENS", "NM_", "NR_", "XM_", "XR_"].iter().any(|prefix| unprefixed.starts_with(prefix));
    if is_accession { remove_version(name) } else { unprefixed }
}

fn fold_case(name: &str) -> Cow<'_, str> {
    remove_accession_version(&remove_prefix(name).to_uppercase()).into_owned().into()
}

/// Maps each normal form to the index of its name, or to `None` if several names have it.
fn index_normal_forms(names: &NameIndex, normalize: Normalizer) -> HashMap<Cow<'_, str>, Option<usize>> {
    let mut indices = HashMap::with_capacity_and_hasher(names.len(), Default::default());
    for (index, name) in names.iter().enumerate() {
        indices.entry(normalize(name)).and_modify(|index| *index = None).or_insert(Some(index));
    }
    indices
}

/// Matches the `quantified` names, which have these total `reads`, to the `annotated` names.
pub(super) fn match_names(quantified: &NameIndex, reads: &[f64], annotated: &NameIndex) -> NameMatches {
    let mut index_hint = 0;
    let find_exact = |name: &str| annotated.find(name.as_bytes(), index_hint).inspect(|index| index_hint = index + 1);
    let mut indices: Vec<Option<usize>> = quantified.iter().map(find_exact).collect();
    let mut is_matched = vec![false; annotated.len()];
    indices.iter().flatten().for_each(|&index| is_matched[index] = true);

    let mut steps = Vec::from_iter(MatchingStep::new("exact", indices.iter().flatten().count(), &indices, reads));

    for Rule { description, normalize_quantified, normalize_annotated } in RULES {
        if !indices.contains(&None) || !is_matched.contains(&false) {
            break;
        }
        // Most rules match nothing, which is cheaper to establish from the unmatched names alone.
        let candidates = annotated.iter().zip(&is_matched).filter(|&(_, &is_matched)| !is_matched);
        let candidates: HashSet<Cow<str>> = candidates.map(|(name, _)| normalize_annotated(name)).collect();
        let mut unmatched = quantified.iter().zip(&indices).filter(|(_, index)| index.is_none());
        if !unmatched.any(|(name, _)| candidates.contains(&normalize_quantified(name))) {
            continue;
        }
        let (quantified_forms, annotated_forms) = rayon::join(
            || index_normal_forms(quantified, normalize_quantified),
            || index_normal_forms(annotated, normalize_annotated),
        );
        let mut match_count = 0;
        for (form, quantified_index) in quantified_forms {
            if let (Some(quantified_index), Some(&Some(annotated_index))) =
                (quantified_index, annotated_forms.get(&form))
                && indices[quantified_index].is_none()
                && !is_matched[annotated_index]
            {
                (indices[quantified_index], is_matched[annotated_index]) = (Some(annotated_index), true);
                match_count += 1;
            }
        }
        steps.extend(MatchingStep::new(description, match_count, &indices, reads));
    }
    NameMatches { indices, steps }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn match_lists(quantified: &[&str], annotated: &[&str]) -> Vec<Option<usize>> {
        match_names(&quantified.iter().collect(), &[], &annotated.iter().collect()).indices
    }

    #[test]
    fn match_names_joins_known_name_formats() {
        for (quantified, annotated) in [
            ("ENST1.2|ENSG1.1|-|", "ENST1.2"),
            ("ENST1.2|ENSG1.1|-|", "transcript:ENST1"),
            ("NR_046018.2", "rna-NR_046018.2"),
            ("FBtr1", "FBtr1.3"),
            ("ENST1.7_2", "ENST1.7_1"),
            ("ENST1.7", "ENST1.8"),
            ("ENST1.7_PAR_Y", "ENST1_PAR_Y"),
            ("ENST1.7_Y_RNA-201", "ENST1.7"),
            ("ENST1.7_PAR_Y_ABC-201", "ENST1.7_PAR_Y"),
            ("at1g01010.1", "AT1G01010.1"),
        ] {
            assert_eq!(match_lists(&[quantified], &["other", annotated]), [Some(1)], "{quantified}");
        }
    }

    #[test]
    fn match_names_keeps_isoform_numbers_and_par_copies_distinct() {
        assert_eq!(match_lists(&["AT1G01010.1"], &["AT1G01010.2"]), [None]);
        assert_eq!(match_lists(&["ENST1.7_PAR_Y", "tx1_2"], &["ENST1.7", "tx1"]), [None, None]);
        assert_eq!(match_lists(&["MSTRG.1.1", "MSTRG.1.2"], &["MSTRG.1"]), [None, None]);
        assert_eq!(match_lists(&["AT1G01010.1", "AT1G01010.2"], &["AT1G01010.1", "AT1G01010"]), [Some(0), None]);
        assert_eq!(match_lists(&["ENST1.7_PAR_Y", "ENST1.7"], &["ENST1"]), [None, Some(0)]);
    }
}
