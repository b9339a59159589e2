use std::path::Path;

use isodelta_formats::sequences::{TranscriptSequences, complement_base};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::{Error, UnassignedReason};

const ADAPTER: &[u8] = b"AGATCGGAAGAGCACACGTCTGAACTCCAGTCACGGCTACATCTCGTATGCCGTCTTCTGCTTG";

fn draw_bases(rng: &mut Xoshiro256PlusPlus, count: usize) -> Vec<u8> {
    (0..count).map(|_| b"ACGT"[rng.random_range(0..4)]).collect()
}

fn reverse_complement(bases: &[u8]) -> Vec<u8> {
    bases.iter().rev().map(|&base| complement_base(base)).collect()
}

fn build_index(sequences: &[Vec<u8>]) -> Index {
    try_build_index(sequences, &Context::default()).unwrap()
}

fn try_build_index(sequences: &[Vec<u8>], context: &Context) -> Result<Index> {
    let mut transcripts = TranscriptSequences { bases: sequences.to_vec(), ..TranscriptSequences::default() };
    (0..sequences.len()).for_each(|transcript| _ = transcripts.names.insert(&transcript.to_string()));
    Index::build(transcripts, Path::new("test"), blake3::hash(b""), context)
}

/// Returns the transcripts of the best mappings of one fragment.
fn find_class(index: &Index, reads: &[&[u8]]) -> std::result::Result<Vec<u32>, UnassignedReason> {
    let (view, mut fragment, mut best) = (index.as_view(), Fragment::default(), BestMappings::default());
    for (mate, read) in fragment.mates.iter_mut().zip(reads) {
        mate.load_read(read, &view);
        mate.look_up_seeds(&view);
    }
    fragment.find_mappings(reads, &view, &mut best)?;
    Ok(best.mappings.iter().map(|mapping| mapping.transcript).dedup().collect())
}

/// Transcript 0 has exons of 800, 90 and 800 bases, and transcript 1 skips the second.
struct CassetteGene {
    index: Index,
    /// The sequence of transcript 0.
    long_isoform: Vec<u8>,
    /// The sequence of the first intron.
    intron: Vec<u8>,
}

fn build_cassette_gene() -> CassetteGene {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(5);
    let exons = [800, 90, 800].map(|length| draw_bases(&mut rng, length));
    let long_isoform = exons.concat();
    let index = build_index(&[long_isoform.clone(), [&exons[0][..], &exons[2]].concat()]);
    CassetteGene { index, long_isoform, intron: draw_bases(&mut rng, 400) }
}

#[test]
fn classes_equal_those_of_an_exhaustive_search() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut sequences = Vec::new();
    for _ in 0..4 {
        let exons = (0..8).map(|exon| draw_bases(&mut rng, 30 + 17 * exon)).collect_vec();
        for _ in 0..5 {
            let kept = exons.iter().enumerate().filter(|&(number, _)| number > 5 || rng.random_bool(0.7));
            sequences.push(kept.flat_map(|(_, exon)| exon.clone()).collect_vec());
        }
    }
    let index = build_index(&sequences);
    for _ in 0..400 {
        let source = &sequences[rng.random_range(0..sequences.len())];
        let mut read = source[rng.random_range(0..source.len() - 120)..][..120].to_vec();
        (0..rng.random_range(0..3)).for_each(|_| read[rng.random_range(0..120)] = b'C');
        let count_mismatches = |window: &[u8]| window.iter().zip(&read).filter(|(a, b)| a != b).count();
        let expected = (0..20)
            .min_set_by_key(|&transcript| sequences[transcript as usize].windows(120).map(count_mismatches).min());
        assert_eq!(find_class(&index, &[&read]), Ok(expected.clone()));
        assert_eq!(find_class(&index, &[&reverse_complement(&read)]), Ok(expected));
    }
}

#[test]
fn either_mate_distinguishes_isoforms() {
    let CassetteGene { index, long_isoform, .. } = build_cassette_gene();
    let map_pair = |start: usize, end: usize| {
        find_class(&index, &[&long_isoform[start..start + 75], &reverse_complement(&long_isoform[end - 75..end])])
    };
    assert_eq!(map_pair(100, 350), Ok(vec![0, 1]));
    assert_eq!(map_pair(600, 830), Ok(vec![0]));
    assert_eq!(map_pair(870, 1100), Ok(vec![0]));
}

#[test]
fn short_indels_are_tolerated_anywhere_in_a_read() {
    let CassetteGene { index, long_isoform, .. } = build_cassette_gene();
    for (position, size) in (3..97).step_by(7).cartesian_product([1, 2, 6]) {
        let deleted = [&long_isoform[790..790 + position], &long_isoform[790 + position + size..890 + size]].concat();
        let inserted =
            [&long_isoform[790..790 + position], &b"CATTAC"[..size], &long_isoform[790 + position..890 - size]]
                .concat();
        for read in [deleted, inserted] {
            assert_eq!(find_class(&index, &[&read]), Ok(vec![0]), "{size} bases at {position}");
            assert_eq!(
                find_class(&index, &[&reverse_complement(&long_isoform[950..1050]), &read]),
                Ok(vec![0]),
                "{size} bases at {position}"
            );
        }
    }
}

#[test]
fn adapters_and_homopolymer_tails_are_trimmed() {
    let CassetteGene { index, long_isoform, intron } = build_cassette_gene();
    let insert = &long_isoform[810..860];
    assert_eq!(find_class(&index, &[&[insert, &ADAPTER[..50]].concat()]), Ok(vec![0]));
    // Mate overlap reveals an adapter of unknown sequence.
    let (first, second) = ([insert, &intron[..50]].concat(), [&reverse_complement(insert), &intron[50..100]].concat());
    assert_eq!(find_class(&index, &[&first, &second]), Ok(vec![0]));
    let tailed = [&long_isoform[1630..], &[b'A'; 40][..]].concat();
    assert_eq!(find_class(&index, &[&long_isoform[1450..1550], &reverse_complement(&tailed)]), Ok(vec![0, 1]));
    assert_eq!(find_class(&index, &[&long_isoform[800..900], &[b'G'; 100]]), Ok(vec![0]));
}

#[test]
fn intronic_reads_are_unassigned() {
    let CassetteGene { index, long_isoform, intron } = build_cassette_gene();
    let pre_mrna = [&long_isoform[..800], &intron].concat();
    assert_eq!(find_class(&index, &[&pre_mrna[730..830]]), Err(UnassignedReason::NoTranscript));
    assert_eq!(
        find_class(&index, &[&intron[..100], &reverse_complement(&intron[200..300])]),
        Err(UnassignedReason::NoTranscript)
    );
    assert_eq!(
        find_class(&index, &[&pre_mrna[650..750], &reverse_complement(&pre_mrna[830..930])]),
        Err(UnassignedReason::DiscordantMates)
    );
    assert_eq!(find_class(&index, &[&long_isoform[..20], b""]), Err(UnassignedReason::TooShort));
    // A mate beyond the last exon may come from an unannotated 3' extension.
    assert_eq!(find_class(&index, &[&long_isoform[1550..1650], &reverse_complement(&intron[..100])]), Ok(vec![0, 1]));
}

#[test]
fn repetitive_read_maps_near_its_mate_or_to_all_copies() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    let repeat = draw_bases(&mut rng, 300);
    let sequences = (0..2000).map(|_| [draw_bases(&mut rng, 120), repeat.clone()].concat()).collect_vec();
    let index = build_index(&sequences);
    assert_eq!(find_class(&index, &[&reverse_complement(&repeat[100..200]), &sequences[77][..100]]), Ok(vec![77]));
    assert_eq!(find_class(&index, &[&repeat[..100], &reverse_complement(&repeat[150..250])]), Ok((0..2000).collect()));
}

#[test]
fn arbitrary_reads_do_not_panic() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let sequences = [28, 40, 5, 0, 300, 64].map(|length| draw_bases(&mut rng, length));
    let (index, text) = (build_index(&sequences), [&[b'A'; 60][..], &sequences.concat(), &[b'T'; 60]].concat());
    let mut mapped_count = 0;
    for _ in 0..20_000 {
        let reads = [(); 2].map(|()| {
            let start = rng.random_range(0..text.len());
            let mut read = text[start..text.len().min(start + rng.random_range(0..160))].to_vec();
            read.insert(rng.random_range(0..=read.len()), rng.random());
            if rng.random() { reverse_complement(&read) } else { read }
        });
        mapped_count += usize::from(find_class(&index, &[&reads[0][..], &reads[1]][..rng.random_range(1..3)]).is_ok());
    }
    assert!((1000..19_000).contains(&mapped_count), "{mapped_count}");
}

#[test]
fn index_build_fails_when_cancelled() {
    let context = Context::default();
    context.cancellation.cancel();
    assert!(matches!(try_build_index(&[ADAPTER.to_vec()], &context), Err(Error::Cancelled(_))));
}

#[test]
fn map_reads_fails_when_cancelled() {
    let (index, context) = (build_index(&[ADAPTER.to_vec()]), Context::default());
    let directory = tempfile::tempdir().unwrap();
    let paths = [directory.path().join("reads.fq")];
    std::fs::write(&paths[0], "@read\nACGT\n+\nIIII\n").unwrap();
    let counter = map_reads(&index, &paths, CountingMode::default(), &context).unwrap();
    assert_eq!(counter.unassigned_counts[UnassignedReason::TooShort as usize], 1);
    context.cancellation.cancel();
    assert!(matches!(map_reads(&index, &paths, CountingMode::default(), &context), Err(Error::Cancelled(_))));
}
