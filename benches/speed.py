"""Time and memory of complete processes, against a peer or against the number of samples."""

from dataclasses import dataclass
from typing import ClassVar

from harness import DISPLAY_NAMES, Workspace, build_compare_command, create_parser
from tables import print_markdown
from timing import USAGE_COLUMNS, measure_interleaved


@dataclass(frozen=True)
class SpeedComparison:
    method: str
    peer: str
    scenario: str
    gene_count: int = 0

    HEADER: ClassVar = ["Input", "Programs", *USAGE_COLUMNS, "Times as fast"]

    def measure_row(self, workspace: Workspace, rounds: int) -> list[str]:
        # limma's manual scales counts by the bootstrap overdispersion. Simulating a cohort's bootstraps takes hours.
        bootstrap_count = 20 if self.peer == "limma" and self.scenario != "cohort" else 0
        experiment = workspace.simulate_experiment(self.scenario, 1, self.gene_count, bootstrap_count)
        output = workspace.work_directory / "timed"
        commands = {
            self.method: build_compare_command(experiment, output / self.method, "--method", self.method),
            self.peer: workspace.build_peer_command(self.peer, experiment, output / self.peer),
        }
        usage, peer_usage = measure_interleaved(commands, rounds).values()
        label = f"`{self.scenario}`" + (f", {self.gene_count:,} genes" if self.gene_count else "")
        cells = (" / ".join(pair) for pair in zip(usage.format_cells(), peer_usage.format_cells(), strict=True))
        speedup = peer_usage.seconds / usage.seconds
        return [label, f"{self.method} / {DISPLAY_NAMES[self.peer]}", *cells, f"{speedup:.1f}"]


def report_sample_scaling(workspace: Workspace, method: str, gene_count: int, sizes: list[int], rounds: int) -> None:
    cohort, output = workspace.simulate_experiment("cohort", 1, gene_count), workspace.work_directory / "timed"
    header, *rows = (cohort / "samples.tsv").read_text().splitlines(keepends=True)
    commands = {}
    for size in sizes:
        (cohort / f"{size}.tsv").write_text("".join([header, *rows[: size // 2], *rows[-(size // 2) :]]))
        commands[str(size)] = build_compare_command(cohort, output, "--method", method, sheet=f"{size}.tsv")
    usages = measure_interleaved(commands, rounds)
    print_markdown(["Samples", *USAGE_COLUMNS], ([size, *usage.format_cells()] for size, usage in usages.items()))


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--method", default="pairs")
    parser.add_argument("--scenario", default="dirichlet6")
    parser.add_argument("--genes", type=int, default=0, help="the number of expressed genes; 0 for all")
    parser.add_argument("--peer", default="limma")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--samples", nargs="+", type=int, help="time subsets of the cohort of these sizes instead")
    args = parser.parse_args()
    workspace = Workspace.from_args(args)
    if args.samples:
        report_sample_scaling(workspace, args.method, args.genes, args.samples, args.rounds)
    else:
        comparison = SpeedComparison(args.method, args.peer, args.scenario, args.genes)
        print_markdown(SpeedComparison.HEADER, [comparison.measure_row(workspace, args.rounds)])


if __name__ == "__main__":
    main()
