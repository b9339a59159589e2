//! GFF3 rows. Providers disagree on feature types, so any parent of an exon is a transcript.

use std::borrow::Cow;
use std::path::Path;

use isodelta_model::NameIndex;
use percent_encoding::percent_decode;

use super::exons::ExonCollector;
use super::feature_row::FeatureRow;
use super::gene_map::GeneMap;
use super::matching::strip_gff_prefix;
use crate::{Result, limits};

/// Exceeds the depth of gene, primary transcript and product, and terminates a cycle of parents.
const MAX_HIERARCHY_DEPTH: usize = 8;

/// A feature that has an `ID` or is referenced as a `Parent`.
#[derive(Clone, Default)]
struct Feature {
    parent: Option<usize>,
    symbol: String,
    /// The `gene_id` attribute, which is used if the file has no gene rows.
    gene_id: String,
    /// The `transcript_id` or else the `Name`, which is the quantified name if the IDs are serial numbers.
    accession: String,
    has_exons: bool,
    /// TAIR lists a protein as the second parent of its CDS.
    is_protein: bool,
}

#[derive(Default)]
pub(super) struct Gff3Parser {
    ids: NameIndex,
    features: Vec<Feature>,
    /// Keyed by the index in `features`.
    exons: ExonCollector,
}

fn decode_attribute(value: &[u8]) -> Cow<'_, str> {
    percent_decode(value.trim_ascii()).decode_utf8_lossy()
}

impl Gff3Parser {
    fn intern_feature(&mut self, id: &[u8]) -> usize {
        let index = self.ids.intern(&decode_attribute(id));
        self.features.resize(self.ids.len(), Feature::default());
        index
    }

    pub fn add_row(&mut self, row: &FeatureRow, path: &Path) -> Result<()> {
        let FeatureRow { feature_type, attributes, .. } = *row;
        let find_attribute = |keys: &[&[u8]]| {
            keys.iter().find_map(|key| {
                let mut pairs = attributes.split(|&byte| byte == b';');
                pairs.find_map(|pair| pair.trim_ascii_start().strip_prefix(*key)?.strip_prefix(b"="))
            })
        };
        let mut parents = find_attribute(&[b"Parent"]).into_iter().flat_map(|ids| ids.split(|&byte| byte == b','));
        if row.classify_segment().is_some() {
            for parent in parents {
                let index = self.intern_feature(parent);
                self.features[index].has_exons = true;
                row.add_segment(&mut self.exons, index, path)?;
            }
        } else if let Some(id) = find_attribute(&[b"ID"]).filter(|_| !feature_type.ends_with(b"codon")) {
            let (index, parent) = (self.intern_feature(id), parents.next().map(|id| self.intern_feature(id)));
            let get_text = |keys: &[&[u8]]| decode_attribute(find_attribute(keys).unwrap_or_default()).into_owned();
            self.exons.set_biotype(index, &get_text(&[b"transcript_type", b"transcript_biotype", b"biotype"]));
            let feature = &mut self.features[index];
            feature.parent = parent;
            feature.has_exons |= parent.is_some() && matches!(feature_type, b"mRNA" | b"transcript");
            feature.is_protein = matches!(feature_type, b"protein" | b"polypeptide");
            feature.accession = get_text(&[b"transcript_id", b"Name"]);
            if parent.is_none() {
                feature.symbol = get_text(&[b"gene_name", b"locus", b"Name"]);
                feature.gene_id = get_text(&[b"geneID", b"gene_id"]);
            }
        }
        // The features include genes as well as transcripts.
        limits::FEATURES.check_count(path, self.features.len() / 2)
    }

    pub fn has_transcripts(&self) -> bool {
        self.features.iter().any(|feature| feature.has_exons)
    }

    pub fn into_gene_map(self, path: &Path) -> Result<GeneMap> {
        let (Self { ids, features, exons }, mut map) = (self, GeneMap::default());
        let transcripts = features.iter().enumerate().filter(|(_, feature)| feature.has_exons && !feature.is_protein);
        if transcripts
            .clone()
            .any(|(index, feature)| !["", strip_gff_prefix(&ids[index])].contains(&&*feature.accession))
        {
            for (index, feature) in transcripts.clone() {
                // A copy at another locus repeats an accession. An unmatchable placeholder keeps the indices aligned.
                if feature.accession.is_empty() || !map.aliases.insert(&feature.accession) {
                    map.aliases.insert(&format!("\t{index}"));
                }
            }
        }
        for (index, feature) in transcripts {
            let ancestors = std::iter::successors(Some(index), |&child| features[child].parent);
            let root = ancestors.take(MAX_HIERARCHY_DEPTH).last().unwrap_or(index);
            let has_own_gene_id = root == index && !feature.gene_id.is_empty();
            let gene = if has_own_gene_id { &feature.gene_id } else { strip_gff_prefix(&ids[root]) };
            map.add_transcript(path, &ids[index], gene, &features[root].symbol)?;
            map.exon_keys.push(index);
        }
        map.exons = exons;
        Ok(map)
    }
}
