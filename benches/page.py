"""Benchmarks the three methods against their peers, and writes docs/benchmarks.md with its figure."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean
from string import Template

import accuracy
import real
from accuracy import TWO_GROUP_SCENARIOS, Score, score_program
from figure import plot_recall
from harness import DISPLAY_NAMES, METHODS, Workspace, create_parser
from speed import SpeedComparison
from tables import format_markdown

TEMPLATE = Path(__file__).resolve().with_name("page.md")
DOCS_DIRECTORY = TEMPLATE.parents[1] / "docs"
PROGRAMS_BY_LEVEL = {
    "gene": [*METHODS, "limma", "dexseq"],
    "transcript": [*METHODS, "limma", "dexseq"],
    "expression": ["pairs", "empires", "voom"],
}
# The nominal 5%, plus the Monte Carlo error of a mean over a few experiments.
MAX_CONTROLLED_FDR = 0.055
# The six macrophage donors allow only ten distinct splits.
REPLICATION_SPLIT_COUNTS = {"bottomly": 10, "macrophage": 3}
SPEED_COMPARISONS = [
    SpeedComparison("pairs", "limma", "dirichlet6"),
    SpeedComparison("pairs", "limma", "cohort"),
    SpeedComparison("pairs", "limma", "cohort", gene_count=2000),
    SpeedComparison("empires", "limma", "dirichlet3"),
    SpeedComparison("bandits", "dexseq", "dirichlet6", gene_count=2000),
]

# Indexed by scenario, then by program.
Scores = dict[str, dict[str, Score]]


def supports_scenario(program: str, scenario: str) -> bool:
    """bandits accepts no blocking factor, and the peer runner accepts only two groups."""
    return (program, scenario) != ("bandits", "paired4") and (program in METHODS or scenario != "groups3")


def format_scores(scores: Scores, programs: list[str]) -> Iterator[str]:
    rows = ([scenario, *(row.get(program, "") for program in programs)] for scenario, row in scores.items())
    return format_markdown(["Scenario", *(DISPLAY_NAMES[program] for program in programs)], rows)


def list_losses(label: str, pairs: Score, peers: dict[str, Score]) -> Iterator[str]:
    """Yields a list item if `pairs` exceeds `MAX_CONTROLLED_FDR`, and for each peer that outperforms it."""
    if pairs.average_precision and pairs.fdr > MAX_CONTROLLED_FDR:
        yield f"- {label}: the FDR of pairs is {pairs.fdr:.1%}."
    for name, peer in peers.items():
        if peer.average_precision > pairs.average_precision:
            precisions = f"{peer.average_precision:.3f} against {pairs.average_precision:.3f}"
            yield f"- {label}: {name} ranks better ({precisions})."
        if peer.recall > pairs.recall and peer.fdr <= MAX_CONTROLLED_FDR:
            yield f"- {label}: {name} finds more at {peer.fdr:.1%} FDR ({peer.recall:.3f} against {pairs.recall:.3f})."


def describe_hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    models = re.findall(r"model name\s*: (.*)", cpuinfo) or ["an unnamed processor"]
    simd = " with AVX-512" if "avx512f" in cpuinfo else ""
    return f"{len(os.sched_getaffinity(0))} cores of {models[0]}{simd}"


class PageBuilder:
    """Computes the values of the placeholders in `TEMPLATE`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.substitutions: dict[str, str] = {"hardware": describe_hardware()}
        self.losses: list[str] = []

    def set_substitution(self, name: str, lines: Iterable[str]) -> None:
        self.substitutions[name] = "\n".join(lines)
        print(self.substitutions[name], end="\n\n", flush=True)

    def add_simulation_scores(self) -> None:
        experiments = {
            scenario: [self.workspace.simulate_experiment(scenario, seed) for seed in accuracy.SEEDS]
            for scenario in accuracy.SCENARIOS
        }
        for level, programs in PROGRAMS_BY_LEVEL.items():
            scores = {
                scenario: {
                    program: score_program(self.workspace, program, paths, level)
                    for program in programs
                    if supports_scenario(program, scenario)
                }
                for scenario, paths in experiments.items()
            }
            self.set_substitution(level, format_scores(scores, programs))
            for scenario, row in scores.items():
                peers = {DISPLAY_NAMES[name]: score for name, score in row.items() if name not in METHODS}
                self.losses += list_losses(f"`{scenario}`, {level}", row["pairs"], peers)
            if level == "gene":
                plotted = {scenario: scores[scenario] for scenario in TWO_GROUP_SCENARIOS}
                plot_recall(plotted, DOCS_DIRECTORY / "benchmarks" / "recall.svg")
        self.add_interval_coverage({scenario: paths[0] for scenario, paths in experiments.items()})

    def add_interval_coverage(self, experiments: dict[str, Path]) -> None:
        coverage = {
            name: accuracy.compute_interval_coverage(path, path / "pairs") for name, path in experiments.items()
        }
        self.set_substitution("groups_coverage", [" and ".join(f"{rate:.1%}" for rate in coverage.pop("groups3"))])
        for name, rates in {
            "proportion_coverage": [rates.proportion_difference for rates in coverage.values()],
            "fold_coverage": [rates.log_fold_change for rates in coverage.values()],
        }.items():
            self.set_substitution(name, [f"{min(rates):.1%} to {max(rates):.1%}"])

    def add_cohort_scores(self) -> None:
        cohort = self.workspace.simulate_experiment("cohort", 1)
        for level in ("gene", "transcript"):
            self.set_substitution(f"cohort_{level}", [str(score_program(self.workspace, "pairs", [cohort], level))])

    def compare_with_stored_scores(self, scenario: str, level: str) -> list[object]:
        experiment = self.workspace.simulate_experiment(scenario, 1)
        peers = accuracy.read_peer_scores(self.workspace, scenario, level)
        inputs = {"classes": experiment, "counts": accuracy.convert_to_count_table(experiment)}
        scores = {kind: score_program(self.workspace, "pairs", [path], level) for kind, path in inputs.items()}
        most_precise = max(peers, key=lambda name: peers[name].average_precision)
        controlled = [name for name in peers if peers[name].fdr <= MAX_CONTROLLED_FDR]
        most_sensitive = max(controlled, key=lambda name: peers[name].recall, default=None)
        best_peers = {name: peers[name] for name in (most_precise, most_sensitive) if name}
        for kind, score in scores.items():
            self.losses += list_losses(f"`{scenario}` seed 1, {level}, from {kind}", score, best_peers)
        best_recall = f"{peers[most_sensitive].recall:.3f} ({most_sensitive})" if most_sensitive else "none"
        best_precision = f"{peers[most_precise].average_precision:.3f} ({most_precise})"
        return [scenario, level, *scores.values(), best_recall, best_precision]

    def add_stored_scores(self) -> None:
        header = ["Scenario", "Level", "pairs, classes", "pairs, count table", "Best recall", "Best precision"]
        rows = (
            self.compare_with_stored_scores(scenario, level)
            for level in accuracy.LEVELS
            for scenario in TWO_GROUP_SCENARIOS
        )
        self.set_substitution("stored", format_markdown(header, rows))

    def add_real_data_scores(self) -> None:
        self.set_substitution("nulls", real.tabulate_null_calls(self.workspace, split_count=40))
        thinned = real.score_thinned_splits(self.workspace, split_count=6)
        self.set_substitution("thinned", real.format_thinned_scores(thinned))
        for replicates, row in thinned.items():
            self.losses += list_losses(f"Planted in {replicates}", row["pairs"], {"limma": row["limma"]})
        overlaps = {
            dataset: real.compute_replication(self.workspace, dataset, split_count)
            for dataset, split_count in REPLICATION_SPLIT_COUNTS.items()
        }
        self.set_substitution("replication", real.format_replication(overlaps))
        for dataset, programs in overlaps.items():
            better = (DISPLAY_NAMES[name] for name, row in programs.items() if mean(row) > mean(programs["pairs"]))
            self.losses += (f"- In {dataset}, the top genes of {name} replicate more often." for name in better)

    def add_timings(self) -> None:
        rows = (comparison.measure_row(self.workspace, rounds=3) for comparison in SPEED_COMPARISONS)
        self.set_substitution("times", format_markdown(SpeedComparison.HEADER, rows))

    def write_page(self) -> None:
        self.set_substitution("losses", self.losses or ["None."])
        (DOCS_DIRECTORY / "benchmarks.md").write_text(Template(TEMPLATE.read_text()).substitute(self.substitutions))


def main() -> None:
    builder = PageBuilder(Workspace.from_args(create_parser(__doc__).parse_args()))
    builder.add_simulation_scores()
    builder.add_cohort_scores()
    builder.add_stored_scores()
    builder.add_real_data_scores()
    builder.add_timings()
    builder.write_page()


if __name__ == "__main__":
    main()
