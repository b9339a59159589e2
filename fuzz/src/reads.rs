//! Counting reads and alignments against one small gene. An input's first byte selects the mode and the encoding.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use isodelta_formats::annotation::{Annotation, GeneModels};
use isodelta_formats::sequences::TranscriptSequences;
use isodelta_formats::{Inputs, Source};
use isodelta_mapper::{
    AlignmentFile, AlignmentTarget, ClassCounter, CountingMode, ExonMap, Genome, Index, Quantification, ReadKind,
    map_reads, validate_fastq,
};
use isodelta_model::Context;
use noodles::sam::alignment::io::Write;
use noodles::{fasta, sam};

const GENOME_FILE: &str = "genome.fa";
const ANNOTATION: &str = "c\t.\texon\t1\t100\t.\t+\t.\tgene_id \"g\"; transcript_id \"a\";\n\
                          c\t.\texon\t201\t300\t.\t+\t.\tgene_id \"g\"; transcript_id \"a\";\n\
                          c\t.\texon\t1\t300\t.\t-\t.\tgene_id \"g\"; transcript_id \"b\";\n";

pub static GENOME: LazyLock<String> = LazyLock::new(|| {
    let bases: String = (1..=300_u64).map(|index| ['A', 'C', 'G', 'T'][(index.pow(3) % 1009 % 4) as usize]).collect();
    fs::write(GENOME_FILE, format!(">c\n{bases}\n")).unwrap();
    bases
});
static MODELS: LazyLock<GeneModels> = LazyLock::new(|| {
    let source = Source::Bytes { name: "annotation".as_ref(), bytes: ANNOTATION.as_bytes() };
    Annotation::read(source, &Inputs::default()).unwrap().to_gene_models().unwrap()
});
static EXONS: LazyLock<ExonMap> = LazyLock::new(|| ExonMap::new(&MODELS));
static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let transcripts = TranscriptSequences::from_genome(GENOME_FILE.as_ref(), &MODELS, &Inputs::default()).unwrap();
    Index::build(transcripts, GENOME_FILE.as_ref(), [0; 32].into(), &Context::default()).unwrap()
});

/// Uses the four high bits of `selector`.
fn select_mode(selector: u8) -> CountingMode {
    CountingMode {
        read_kind: [ReadKind::Fragments, ReadKind::Fragments, ReadKind::Tags, ReadKind::Long]
            [usize::from(selector >> 6)],
        is_first_mate_only: selector & 32 != 0,
        max_read_length: (selector & 16 != 0).then_some(30),
        ignores_strand: false,
    }
}

fn assert_valid_estimates(counter: ClassCounter, lengths: &[u32], mode: CountingMode) {
    let length_prior = isodelta_quant::LengthMoments { mean: 250.0, sd: 60.0 };
    let quantification = Quantification::estimate(counter, lengths, mode, None, length_prior);
    let (estimated_reads, assigned_count) =
        (quantification.transcript_reads.iter().sum::<f64>(), quantification.assigned_count());
    assert!((estimated_reads - assigned_count as f64).abs() < 0.01, "{estimated_reads} reads of {assigned_count}");
}

/// Maps one run, whose one or two files have these `contents`.
pub fn count_reads(selector: u8, contents: &[Vec<u8>]) {
    let paths: Vec<PathBuf> = (0..contents.len()).map(|mate| format!("{mate}.fq").into()).collect();
    paths.iter().zip(contents).for_each(|(path, content)| fs::write(path, content).unwrap());
    _ = validate_fastq(std::slice::from_ref(&paths));
    if let Ok(counter) = map_reads(&INDEX, &paths, select_mode(selector), &Context::default()) {
        assert_valid_estimates(counter, &INDEX.list_lengths(), select_mode(selector));
    }
}

/// Counts a file of alignments with this `content`: to the genome, or to transcripts if bit 3 of `selector` is set.
pub fn count_alignments(selector: u8, content: &[u8]) {
    let (path, context) = (Path::new("alignments"), &Context::default());
    fs::write(path, content).unwrap();
    let genome = Genome::new(Some(GENOME_FILE.as_ref()), context);
    let Ok(file) = AlignmentFile::open(path, &genome) else { return };
    let (target, lengths) = match selector & 8 {
        0 => (AlignmentTarget::Genome(&EXONS), EXONS.lengths()),
        _ => (AlignmentTarget::Transcriptome, &file.header().lengths[..]),
    };
    _ = file.predict_read_kind(context);
    if let Ok(counter) = file.count_fragments(target, select_mode(selector), context) {
        assert_valid_estimates(counter, lengths, select_mode(selector));
    }
}

/// A spliced pair and a read with two alignments.
pub fn format_sam_example() -> String {
    let (bases, qualities) = (&*GENOME, "F".repeat(20));
    format!(
        "@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:c\tLN:300\n@RG\tID:x\n\
         p/1\t99\tc\t21\t60\t20M\t=\t91\t0\t{}\t{qualities}\tNH:i:1\tRG:Z:x\n\
         s\t0\tc\t41\t0\t2S8M1I9M\t*\t0\t0\t{}\t{qualities}\tAS:i:-3\tXB:B:s,1\n\
         p/2\t147\tc\t91\t60\t10M100N10M\t=\t21\t0\t{}{}\t{qualities}\tNH:i:1\tRG:Z:x\n\
         s\t256\tc\t221\t0\t20M\t*\t0\t0\t{}\t{qualities}\tAS:i:-3\n",
        &bases[20..40],
        &bases[38..58],
        &bases[90..100],
        &bases[200..210],
        &bases[220..240],
    )
}

/// Writes the records of [`format_sam_example`] to `writer`.
pub fn write_example(writer: &mut impl Write) {
    let text = format_sam_example();
    let mut reader = sam::io::Reader::new(text.as_bytes());
    let header = reader.read_header().unwrap();
    writer.write_alignment_header(&header).unwrap();
    reader.record_bufs(&header).for_each(|record| writer.write_alignment_record(&header, &record.unwrap()).unwrap());
    writer.finish(&header).unwrap();
}

pub fn build_repository() -> fasta::Repository {
    fasta::Repository::new(vec![fasta::Record::new(
        fasta::record::Definition::new("c", None),
        GENOME.as_bytes().to_vec().into(),
    )])
}

pub fn encode_bgzf(bytes: &[u8]) -> Vec<u8> {
    let mut writer = noodles::bgzf::io::Writer::new(Vec::new());
    std::io::Write::write_all(&mut writer, bytes).unwrap();
    writer.finish().unwrap()
}

/// Writes `content` to the corpus, once with each of `selectors`.
pub fn write_seeds(selectors: &[u8], content: &[u8]) {
    for &selector in selectors {
        fs::write(format!("corpus/example{selector}"), [&[selector], content].concat()).unwrap();
    }
}
