//! Genes from the headers of a transcript FASTA file.

use super::gene_map::GeneMap;
use crate::input::{Text, decode_utf8};
use crate::{Error, Result};

/// The identifiers in a FASTA header. `symbol` may be empty.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Header<'a> {
    pub transcript: &'a str,
    pub gene: &'a str,
    pub symbol: &'a str,
}

/// Parses a header without its `>`; `None` if it names no gene.
pub(super) fn parse_header(header: &str) -> Option<Header<'_>> {
    let mut fields = header.split_whitespace();
    let name = fields.next()?;
    let find_tag = |tags: &[&str]| {
        let value = fields.clone().find_map(|field| tags.iter().find_map(|tag| field.strip_prefix(tag)))?;
        value.split([';', ',', ']']).next().filter(|value| !value.is_empty())
    };
    // Ensembl, FlyBase and gffread.
    if let Some(gene) = find_tag(&["gene:", "parent=", "gene=", "gene_id=", "[gene="]) {
        return Some(Header {
            transcript: name,
            gene,
            symbol: find_tag(&["gene_symbol:", "gene_name="]).unwrap_or_default(),
        });
    }
    // GENCODE. NCBI's `gi|123|ref|…` has fewer fields.
    if let [transcript, gene, _, _, _, symbol, _, ..] = name.split('|').collect::<Vec<_>>()[..] {
        return Some(Header { transcript, gene, symbol });
    }
    // Trinity.
    let (gene, isoform) = name.rsplit_once("_i")?;
    (gene.contains("_g") && isoform.parse::<u32>().is_ok()).then_some(Header { transcript: name, gene, symbol: "" })
}

pub(super) fn read_gene_map(text: Text) -> Result<GeneMap> {
    let (path, mut map, mut current_index) = (text.path, GeneMap::default(), None::<usize>);
    text.for_each_line(|line| {
        if let Some(header) = line.strip_prefix(b">") {
            let add_header = |Header { transcript, gene, symbol }| map.add_transcript(path, transcript, gene, symbol);
            let index = parse_header(decode_utf8(header, path)?).map(add_header).transpose()?;
            // A repeated transcript keeps the length of its first sequence.
            current_index = index.filter(|&index| index == map.lengths.len());
            map.lengths.resize(map.transcripts.len(), 0);
        } else if let Some(index) = current_index {
            map.lengths[index] = map.lengths[index].saturating_add(line.len() as u32);
        }
        Ok(())
    })?;
    if map.genes.is_empty() {
        return Err(Error::new(path, "no header names a gene", "Give a GTF, a GFF3 or a transcript-to-gene table"));
    }
    Ok(map)
}

#[cfg(test)]
mod tests {
    use super::{Header, parse_header};

    #[test]
    fn parse_header_supports_each_provider() {
        for (header, expected) in [
            ("T1.5 cdna chromosome:X gene:G1.14 gene_biotype:x gene_symbol:ABC", Some(["T1.5", "G1.14", "ABC"])),
            ("T1.2|G1.5|-|-|ABC-002|ABC|1657|lncRNA|", Some(["T1.2", "G1.5", "ABC"])),
            ("FBtr1 type=mRNA; name=CG1-RA; parent=FBgn7,FBgn8; ", Some(["FBtr1", "FBgn7", ""])),
            ("TRINITY_DN1_c0_g1_i12 len=300", Some(["TRINITY_DN1_c0_g1_i12", "TRINITY_DN1_c0_g1", ""])),
            ("gi|123|ref|NM_1.1| some gene", None),
        ] {
            let expected = expected.map(|[transcript, gene, symbol]| Header { transcript, gene, symbol });
            assert_eq!(parse_header(header), expected);
        }
    }
}
