//! Libraries of different kinds are detected, and counted comparably.

use itertools::Itertools;

use super::alignments::{FRAGMENT_COUNTS, GENOME_HEADER, format_single_record};
use super::{ClassCounts, Fragment, GenomeFixture, PAIRED_SHEET, REFERENCE_OPTIONS, TRANSCRIPTS, sample_fragments};
use crate::support::{assert_contains, assert_error_contains_all};

impl GenomeFixture {
    fn count_classes(&self, sheet: &str, options: &str) -> ClassCounts {
        self.count_reads(sheet, options).unwrap();
        self.read_class_counts()
    }

    fn truncate_reads(&self, path: &str, truncated_path: &str, length: usize) {
        let text = self.fixture.read_text(path);
        self.fixture.write_file(truncated_path, text.lines().map(|line| &line[..line.len().min(length)]).join("\n"));
    }
}

#[test]
fn samples_are_reduced_to_the_least_informative_library() {
    let reference = GenomeFixture::new();
    reference.write_fastq("s", &sample_fragments(FRAGMENT_COUNTS, 1), |_| true);
    reference.write_fastq("t", &sample_fragments(FRAGMENT_COUNTS, 2), |_| true);
    reference.write_fastq("u", &sample_fragments(FRAGMENT_COUNTS, 3), |index| index % 2 == 0);
    reference.truncate_reads("s_1.fq", "s_short.fq", 40);
    reference.truncate_reads("t_1.fq", "t_short.fq", 40);
    let [paired, single, short] = ["s_1.fq,s_2.fq", "s_1.fq,", "s_short.fq,"]
        .map(|paths| reference.count_classes(&format!("sample,fastq_1,fastq_2\ns,{paths}\n"), ""));
    assert!(paired != single && single != short);

    assert_eq!(reference.count_classes(&format!("{PAIRED_SHEET}t,t_1.fq,\n"), ""), single);
    let sheet = format!("{PAIRED_SHEET}t,t_short.fq,\n");
    assert_eq!(reference.count_classes(&sheet, ""), short);
    let output = reference.count_reads(&sheet, "").unwrap();
    assert_eq!(output.matches("already counted").count(), 2);
    assert_contains(&output, "Reads were truncated to 40 bases, to be comparable with `t`");
    assert_eq!(reference.count_classes(&sheet, "--allow-mixed-libraries"), paired);

    reference.count_reads(&format!("{PAIRED_SHEET}u,u_1.fq,u_2.fq\n"), "").unwrap();
    assert_eq!(reference.read_metadata()["library_types"][0], "IU");
    reference.count_reads(PAIRED_SHEET, "").unwrap();
    assert_eq!(reference.read_metadata()["library_types"][0], "ISR");
}

#[test]
fn paired_alignments_are_reduced_to_short_first_mates() {
    let reference = GenomeFixture::new();
    let format_reads = |length: usize, flags: u16| {
        (0..200).map(move |index| {
            format_single_record(
                &format!("r{index}"),
                flags,
                60,
                &[[1730, 1800.min(1730 + length)], [2500, 2430 + length.max(70)]],
                "NH:i:1",
            )
        })
    };
    let mates = (0..200).map(|index| format_single_record(&format!("r{index}"), 147, 60, &[[2550, 2650]], "NH:i:1"));
    reference.fixture.write_file("s.sam", GENOME_HEADER.to_owned() + &format_reads(100, 99).chain(mates).join(""));
    reference.fixture.write_file("t.sam", GENOME_HEADER.to_owned() + &format_reads(50, 0).join(""));
    assert_eq!(
        reference.count_classes("sample,bam\ns,s.sam\n", "").into_iter().collect_vec(),
        [("a.long".to_owned(), 200)]
    );
    assert_eq!(
        reference.count_classes("sample,bam\ns,s.sam\nt,t.sam\n", "").into_iter().collect_vec(),
        [("a.long a.short".to_owned(), 200)]
    );
}

#[test]
fn three_prime_tags_get_no_length_correction() {
    let reference = GenomeFixture::new();
    let build_tag = |index: usize| {
        let transcript = &TRANSCRIPTS[2 + usize::from(index.is_multiple_of(3))];
        let start = transcript.exons[0].start + index % 150;
        Fragment { is_reverse_strand: true, positions: (start..start + 100).collect() }
    };
    let tags = (0..900).map(build_tag).collect_vec();
    reference.write_fastq("s", &tags, |_| true);
    reference.fixture.write_file("s.sam", GENOME_HEADER.to_owned() + &reference.format_paired_records(&tags).concat());
    for sheet in [PAIRED_SHEET, "sample,bam\ns,s.sam\n"] {
        assert_contains(&reference.count_reads(sheet, "").unwrap(), "The reads are 3' tags");
        assert_eq!(reference.read_quant_column("EffectiveLength"), [1000.0; 4]);
        assert_eq!(reference.read_quant_column("NumReads"), [0.0, 0.0, 600.0, 300.0]);
        reference.count_reads(sheet, "--read-length short").unwrap();
        assert_eq!(reference.read_quant_column("EffectiveLength")[0].round(), 1699.0);
    }
}

#[test]
fn long_reads_are_detected_from_the_whole_file_and_never_mixed_with_short_ones() {
    let reference = GenomeFixture::new();
    for (name, long_count) in [("s", 900), ("l", 1000), ("a", 0), ("b", 0)] {
        let format_read = |index: usize| {
            format_single_record(
                &format!("r{index}"),
                0,
                60,
                &[[1000 + index % 400, if index < 2100 { 1450 } else { 1800 }]],
                "NH:i:1",
            )
        };
        reference.fixture.write_file(
            &format!("{name}.sam"),
            GENOME_HEADER.to_owned() + &(0..2100 + long_count).map(format_read).join(""),
        );
    }
    assert_contains(&reference.count_reads("sample,bam\ns,s.sam\nl,l.sam\n", "").unwrap(), ", long");
    assert_eq!(reference.read_quant_column("EffectiveLength"), [1000.0; 4]);
    reference.count_reads("sample,bam\na,a.sam\nb,b.sam\n", "").unwrap();
    reference.fixture.write_file("mixed.csv", "sample,condition,path\ns,x,out/s\na,x,out/a\nl,y,out/l\nb,y,out/b\n");
    assert_error_contains_all(
        reference.fixture.run_line("compare mixed.csv --annotation genes.gtf -o results"),
        &["sample `l` has long reads or 3' tags"],
    );
}

#[test]
fn conflicting_runs_and_foreign_sheets_are_not_overwritten() {
    let reference = GenomeFixture::new();
    let mut sheet = "sample,condition,donor,fastq_1\n".to_owned();
    for (run, row) in ["s,x,A", "s,x,B", "t,x,B", "u,y,A", "v,y,B"].iter().enumerate() {
        reference.write_fastq(&run.to_string(), &sample_fragments([50; 4], run as u64), |_| true);
        sheet += &format!("{row},{run}_1.fq\n");
    }
    reference.fixture.write_file("out/samples.tsv", "sample\tpath\npatient\tsalmon/patient\n");
    assert_error_contains_all(reference.count_reads(&sheet, ""), &["samples.tsv: is not from an earlier run"]);
    std::fs::remove_file(reference.fixture.resolve_path("out/samples.tsv")).unwrap();
    assert_contains(&reference.count_reads(&sheet, "").unwrap(), "The runs of a sample differ in `donor`");
    let outcome = reference
        .fixture
        .run_line("compare out/samples.tsv --annotation genes.gtf --design ~donor+condition -o results");
    assert_error_contains_all(outcome, &["sample `s` has no value for `donor`"]);
}

#[test]
fn concurrent_runs_share_a_counts_directory() {
    let reference @ GenomeFixture { fixture, .. } = &GenomeFixture::new();
    (0..5).for_each(|file| {
        reference.write_fastq(&file.to_string(), &sample_fragments([300 + 100 * file; 4], file as u64), |_| true)
    });
    for run in 0..2 {
        let rows = (0..4).map(|sample| format!("s{sample},{},{}_1.fq\n", ["x", "y"][sample / 2], sample + run));
        fixture.write_file(&format!("{run}.csv"), format!("sample,condition,fastq_1\n{}", rows.format("")));
    }
    let compute_results = |run: usize| {
        fixture.run_line(&format!("compare {run}.csv {REFERENCE_OPTIONS} --counts-folder shared -o out{run}")).unwrap();
        fixture.read_text(&format!("out{run}/transcripts.tsv"))
    };
    let expected = [0, 1].map(compute_results);
    assert_ne!(expected[0], expected[1]);
    for _ in 0..5 {
        assert_eq!(
            std::thread::scope(|scope| [0, 1]
                .map(|run| scope.spawn(move || compute_results(run)))
                .map(|thread| thread.join().unwrap())),
            expected
        );
    }
}
