//! The output directory, when it already has files or when a run is interrupted.

use std::process::{Command, Stdio};

use super::dataset::{compute_results, create_dataset};
use crate::support::assert_error_contains;

#[test]
fn compare_preserves_user_files_in_output_directory() {
    let fixture = create_dataset();
    fixture.write_file("out/genes.tsv", "user data");
    assert_error_contains(fixture.run_compare(&[]), "genes.tsv: is not from an earlier run");
    std::fs::rename(fixture.resolve_path("out/genes.tsv"), fixture.resolve_path("out/notes.txt")).unwrap();
    assert_eq!(compute_results(&fixture, &[]), compute_results(&fixture, &[]));
    assert_eq!(fixture.read_text("out/notes.txt"), "user data");
}

#[test]
fn compare_succeeds_with_closed_output_pipe() {
    let (fixture, (reader, writer)) = (create_dataset(), std::io::pipe().unwrap());
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_isodelta"));
    command.current_dir(fixture.resolve_path(""));
    command.args(["compare", "samples.tsv", "--annotation", "tx2gene.tsv", "-o", "out"]);
    assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
    assert!(fixture.has_path("out/run.json"));
}

/// `ulimit -f` kills the process during a write. With SIGXFSZ ignored, the write fails as on a full disk.
#[cfg(unix)]
#[test]
fn killed_or_failed_write_preserves_previous_results() {
    let fixture = create_dataset();
    let expected = (compute_results(&fixture, &[]), fixture.read_text("out/run.json"));
    let entry_count = fixture.count_entries("out");
    for (trap, exit_code) in [("", None), ("trap '' XFSZ;", Some(1))] {
        let arguments = "compare samples.tsv --annotation tx2gene.tsv --reference b -o out";
        let script = format!("{trap} ulimit -c 0; ulimit -f 16; exec \"$0\" {arguments}");
        let mut command = Command::new("sh");
        command.current_dir(fixture.resolve_path("")).args(["-c", &script, env!("CARGO_BIN_EXE_isodelta")]);
        assert_eq!(command.stderr(Stdio::null()).status().unwrap().code(), exit_code);
        assert!((fixture.read_results(), fixture.read_text("out/run.json")) == expected);
    }
    assert_eq!(fixture.count_entries("out"), entry_count, "the second run must remove the killed run's staging files");
}

#[test]
fn new_run_removes_only_the_unmodified_files_of_the_earlier_one() {
    let fixture = create_dataset();
    for has_manifest in [true, false] {
        compute_results(&fixture, &["--contrast", "b-vs-a", "--method", "pairs,empires", "--export", "multiqc,isar"]);
        if !has_manifest {
            std::fs::remove_file(fixture.resolve_path("out/.isodelta.json")).unwrap();
        }
        fixture.write_file("out/contrasts/notes.txt", "user data");
        fixture.write_file("out/events.tsv", "user data");
        fixture.run_line("expression samples.tsv --counts counts.tsv -o out").unwrap();
        for path in ["genes.tsv", "transcripts.tsv", "contrasts/b-vs-a", "methods", "multiqc", "isoformswitchanalyzer"]
        {
            assert!(!fixture.has_path(&format!("out/{path}")), "{path}");
        }
        assert_eq!(["out/contrasts/notes.txt", "out/events.tsv"].map(|path| fixture.read_text(path)), ["user data"; 2]);
        std::fs::remove_file(fixture.resolve_path("out/events.tsv")).unwrap();
    }
    fixture.append_text("out/expression.tsv", "my own row\n");
    assert_error_contains(fixture.run_compare(&[]), "expression.tsv: was modified after isodelta wrote it");
}

#[test]
fn files_of_other_programs_are_never_replaced() {
    let fixture = create_dataset();
    fixture.write_file("out/run.json", r#"{"format_version": 2, "program": "not isodelta"}"#);
    assert_error_contains(fixture.run_compare(&[]), "run.json: is not from an earlier run");
    std::fs::remove_file(fixture.resolve_path("out/run.json")).unwrap();
    compute_results(&fixture, &[]);

    fixture.write_file("t.fa", format!(">t\n{}\n", "ACGGT".repeat(20)));
    let commands = [
        "plot out G00 -o x.svg",
        "plot out G00 -o x.png",
        "plot out G00 -o x.pdf",
        "index --transcripts t.fa -o x.idx",
        "shard samples.tsv --annotation tx2gene.tsv --part 1/9 -o x.shard",
    ];
    for command in commands {
        let (_, path) = command.rsplit_once(' ').unwrap();
        (0..2).for_each(|_| _ = fixture.run_line(command).unwrap());
        fixture.write_file(path, "user data");
        assert_error_contains(fixture.run_line(command), "is not from an earlier run");
        assert_eq!(fixture.read_text(path), "user data");
    }
}
