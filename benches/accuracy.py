"""FDR, recall and average precision on simulated experiments, averaged over seeds."""

import runpy
import shutil
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple, Self

from harness import METHODS, Workspace, create_parser
from tables import print_markdown, read_tsv, write_tsv

TWO_GROUP_SCENARIOS = ["dirichlet3", "dirichlet6", "gamma5", "paired4", "swap3", "people3"]
SCENARIOS = [*TWO_GROUP_SCENARIOS, "groups3", "null3"]
LEVELS = ["gene", "transcript", "expression"]
SEEDS = [21, 22, 23]

Scorer = Callable[[Path, Path, str], dict[str, float]]


@dataclass(frozen=True)
class Score:
    fdr: float
    recall: float
    average_precision: float
    call_count: float

    @classmethod
    def from_runs(cls, runs: Sequence[Mapping[str, str | float]]) -> Self:
        return cls(*(mean(float(run[key]) for run in runs) for key in ("fdr", "tpr", "ap", "called")))

    def __str__(self) -> str:
        # A null scenario has no true positives, so only its number of calls is informative.
        if not self.average_precision:
            return f"{self.call_count:.1f} calls"
        return f"{self.fdr:.1%} / {self.recall:.3f} / {self.average_precision:.3f}"


class IntervalCoverage(NamedTuple):
    """The fraction of 95% confidence intervals that contain the true value, among features without DTU."""

    proportion_difference: float
    log_fold_change: float


@cache
def load_scorer(workspace: Workspace) -> Scorer:
    warnings.filterwarnings("ignore", "Columns .* have mixed types")
    scorer: Scorer = runpy.run_path(str(workspace.get_bench_file("score.py")))["score"]
    return scorer


def score_program(workspace: Workspace, program: str, experiments: Sequence[Path], level: str) -> Score:
    scorer = load_scorer(workspace)
    return Score.from_runs([scorer(path, workspace.analyse_experiment(program, path), level) for path in experiments])


def read_peer_scores(workspace: Workspace, scenario: str, level: str) -> dict[str, Score]:
    """Returns the precomputed scores in peers.tsv, which are for seed 1 at full size."""
    return {
        row["peer"]: Score.from_runs([row])
        for row in read_tsv(workspace.get_bench_file("peers.tsv"))
        if (row["scenario"], row["genes"], row["level"]) == (scenario, "0", level) and row["peer"] != "prototype"
    }


def convert_to_count_table(experiment: Path) -> Path:
    """Returns a cached copy of `experiment` with estimated counts only: no equivalence classes or lengths."""
    copy = experiment.with_name(f"{experiment.name}-counts")
    if not (copy / "samples.tsv").exists():
        copy.mkdir(exist_ok=True)
        for name in ("tx2gene.tsv", "truth_genes.tsv", "truth_transcripts.tsv"):
            shutil.copyfile(experiment / name, copy / name)
        samples = read_tsv(experiment / "samples.tsv")
        tables = [read_tsv(experiment / sample.pop("path") / "quant.sf") for sample in samples]
        rows = ([row[0]["Name"], *(cell["NumReads"] for cell in row)] for row in zip(*tables, strict=True))
        write_tsv(copy / "counts.tsv", ["transcript", *(sample["sample"] for sample in samples)], rows)
        write_tsv(copy / "samples.tsv", list(samples[0]), (list(sample.values()) for sample in samples))
    return copy


def compute_interval_coverage(experiment: Path, result: Path) -> IntervalCoverage:
    def compute_rate(table: str, key: str, column: str, truth: dict[str, float]) -> float:
        rows = (row for row in read_tsv(result / table) if row[key] in truth and row[f"{column}_low"] != "NA")
        return mean(float(row[f"{column}_low"]) <= truth[row[key]] <= float(row[f"{column}_high"]) for row in rows)

    transcripts, genes = read_tsv(experiment / "truth_transcripts.tsv"), read_tsv(experiment / "truth_genes.tsv")
    true_differences = {row["transcript_id"]: 0.0 for row in transcripts if row["dtu"] == "0"}
    true_fold_changes = {row["gene_id"]: float(row["log2fc"]) for row in genes if row["dtu"] == "0"}
    return IntervalCoverage(
        compute_rate("transcripts.tsv", "transcript_id", "difference", true_differences),
        compute_rate("expression.tsv", "gene_id", "log2fc", true_fold_changes),
    )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--method", default="pairs", choices=METHODS)
    parser.add_argument("--scenarios", nargs="+", default=SCENARIOS)
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--genes", type=int, default=0, help="the number of expressed genes; 0 for all")
    args = parser.parse_args()
    workspace = Workspace.from_args(args)

    def score_scenario(scenario: str) -> list[object]:
        experiments = [workspace.simulate_experiment(scenario, seed, args.genes) for seed in args.seeds]
        return [scenario, *(score_program(workspace, args.method, experiments, level) for level in LEVELS)]

    print_markdown(["Scenario", "Genes", "Transcripts", "Expression"], map(score_scenario, args.scenarios))


if __name__ == "__main__":
    main()
