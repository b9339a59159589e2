//! What only the library offers for `simulate`, `evaluate` and `demo`: data frames and cancellation.

use isodelta::frame::{Cells, Column, Frame};
use isodelta::{
    CancellationToken, Context, Error, EvaluateOptions, Level, PowerOptions, Progress, ResultInput, RunContext, Silent,
    SimulateCountsOptions, SimulateReadsOptions, SourceOptions,
};
use itertools::Itertools;

use super::{read_tree, simulate_counts};
use crate::support::Fixture;

/// Converts a TSV whose first column is text and whose other columns are numbers.
fn parse_frame(text: &str) -> Frame {
    let rows = text.lines().map(|line| line.split('\t').collect_vec()).collect_vec();
    let build_column = |(index, name): (usize, &&str)| {
        let values = rows[1..].iter().map(|row| row[index]);
        let cells = match index {
            0 => Cells::Text(values.collect()),
            _ => Cells::Numbers(values.map(|value| value.parse().unwrap()).collect()),
        };
        Column { name: name.to_string(), cells, baseline: None }
    };
    Frame(rows[0].iter().enumerate().map(build_column).collect())
}

#[test]
fn counts_frame_gives_same_experiment_as_file() {
    let fixture = Fixture::with_toy_genome(20, 6, 100.0, 1);
    simulate_counts(&fixture, "-o expected").unwrap();
    let options = SimulateCountsOptions::new(SourceOptions::new("", fixture.resolve_path("annotation.gtf")));
    let output_directory = &fixture.resolve_path("out");
    let error = isodelta::simulate_counts(&options, output_directory, &Silent).unwrap_err();
    assert!(error.to_string().starts_with("`counts` is required"), "{error}");

    let run = RunContext::from(&Silent).with_frame("counts", parse_frame(&fixture.read_text("donors.tsv")));
    isodelta::simulate_counts(&options, output_directory, run).unwrap();
    assert!(read_tree(&fixture, "out") == read_tree(&fixture, "expected"));
    assert!(fixture.read_text("out/simulation.json").contains(r#""counts": "<counts>""#));
}

#[test]
fn evaluate_scores_frames_in_order_among_paths() {
    let fixture = Fixture::new();
    let table = "gene_id\tpvalue\ng1\t0.001\ng2\t0.5\n";
    fixture.write_file("sim/truth_genes.tsv", "gene_id\treads\tdtu\tlog2fc\ng1\t90\t1\t0\ng2\t90\t0\t0\n");
    fixture.write_file("file.tsv", table);
    let create_result =
        |name: &str, level, text| ResultInput::Frame { name: name.into(), level, frame: parse_frame(text) };
    let evaluate_results = |results| {
        let mut options = EvaluateOptions::new(fixture.resolve_path("sim"), Vec::new());
        options.results = results;
        isodelta::evaluate(&options, &Silent).map_err(|error| error.to_string())
    };
    let evaluation = evaluate_results(vec![
        create_result("first", Some(Level::Expression), table),
        create_result("first", Some(Level::Transcript), table),
        create_result("first", Some(Level::Gene), table),
        ResultInput::Path(fixture.resolve_path("file.tsv")),
        create_result("last", None, table),
    ]);
    let scores = evaluation.unwrap().scores;
    assert_eq!(
        scores.iter().map(|score| format!("{} {}", score.result, score.level.as_label())).collect_vec(),
        ["first gene", "file gene", "last gene", "first expression"]
    );
    assert_eq!(scores[0].cases.iter().map(|case| case.padj).collect_vec(), [Some(0.002), Some(0.5)]);

    let error = evaluate_results(vec![create_result("tool", None, "gene_id\tpvalue\nother\t0.1\n")]).unwrap_err();
    assert!(error.starts_with("<tool>: has identifiers such as `other`"), "{error}");
    assert!(evaluate_results(Vec::new()).unwrap_err().starts_with("`results` is empty"));
}

/// Cancels the run when a stage with the given prefix begins.
struct StageCanceller {
    stage_prefix: &'static str,
    cancellation: CancellationToken,
}

impl Progress for StageCanceller {
    fn begin(&self, stage: &str, _step_count: usize) {
        if stage.starts_with(self.stage_prefix) {
            self.cancellation.cancel();
        }
    }
}

fn assert_cancels(stage_prefix: &'static str, run_command: &dyn Fn(Context) -> Option<Error>) {
    let progress = &StageCanceller { stage_prefix, cancellation: CancellationToken::default() };
    let error = run_command(Context { progress, cancellation: progress.cancellation.clone() });
    assert!(matches!(error, Some(Error::Cancelled(_))), "{stage_prefix}: {error:?}");
}

#[test]
fn cancellation_stops_each_command_without_output() {
    let fixture = Fixture::with_toy_genome(20, 6, 100.0, 1);
    simulate_counts(&fixture, "-o sim").unwrap();
    let [donors, annotation, genome, experiment, out, demo] =
        &["donors.tsv", "annotation.gtf", "genome.fa", "sim", "out", "demo"].map(|name| fixture.resolve_path(name));
    let counts = SimulateCountsOptions::new(SourceOptions::new(donors, annotation));
    let reads = SimulateReadsOptions::new(experiment, annotation, genome);
    let power = PowerOptions::new(counts.source.clone());
    assert_cancels("Simulating counts", &|context| isodelta::simulate_counts(&counts, out, context).err());
    assert_cancels("Sequencing treated3", &|context| isodelta::simulate_reads(&reads, out, context).err());
    assert_cancels("Simulating experiments", &|context| isodelta::power(&power, context).err());
    assert_cancels("Sequencing", &|context| isodelta::demo(demo, 1, context).err());
    assert!(!fixture.has_path("out/samples.tsv") && !fixture.has_path("demo/demo-inputs/reads/samples.tsv"));
}
