"""The arguments that all benchmarks take, and cached simulations and analyses."""

import argparse
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from timing import Command, measure_command

ISODELTA = Path(__file__).resolve().parents[1] / "target" / "release" / "isodelta"
METHODS = ["pairs", "bandits", "empires"]
DISPLAY_NAMES = {name.lower(): name for name in [*METHODS, "limma", "voom", "DEXSeq", "DRIMSeq"]}


def create_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data_directory", metavar="MATERIAL", type=Path, help="the parent of bench/ and data/")
    parser.add_argument("work_directory", metavar="WORK", type=Path, help="scratch space; its experiments are reused")
    return parser


def build_compare_command(experiment: Path, output: Path, *options: str, sheet: str = "samples.tsv") -> Command:
    """Analyses counts.tsv if it exists and `sheet` has no `path` column, and the sample directories otherwise."""
    columns = (experiment / sheet).read_text().partition("\n")[0].split("\t")
    design = ["--design", "~ donor + condition"] if "donor" in columns else []
    table = experiment / "counts.tsv"
    counts: Command = ["--counts", table] if table.exists() and "path" not in columns else []
    inputs: Command = [experiment / sheet, *counts, "--annotation", next(experiment.glob("tx2gene.tsv*"))]
    return [ISODELTA, "compare", *inputs, "-o", output, "-q", *design, *options]


@dataclass(frozen=True)
class Workspace:
    """The read-only data directory, and the work directory that caches experiments between runs."""

    data_directory: Path
    work_directory: Path

    @classmethod
    def from_args(cls, args: argparse.Namespace) -> Self:
        return cls(args.data_directory.resolve(), args.work_directory.resolve())

    def get_dataset(self, name: str) -> Path:
        return self.data_directory / "data" / name

    def get_bench_file(self, name: str) -> Path:
        return self.data_directory / "bench" / name

    def simulate_experiment(self, scenario: str, seed: int, gene_count: int = 0, bootstrap_count: int = 0) -> Path:
        """Returns the experiment's directory, cached. A `gene_count` of 0 selects the complete transcriptome."""
        suffix = (f"-g{gene_count}" if gene_count else "") + (f"-b{bootstrap_count}" if bootstrap_count else "")
        experiment = self.work_directory / f"{scenario}-{seed}{suffix}"
        if not (experiment / "truth_genes.tsv").exists():
            options = ["--seed", str(seed), "--genes", str(gene_count), "--bootstraps", str(bootstrap_count)]
            simulator = self.get_bench_file("simulate.py")
            subprocess.run([sys.executable, "-B", simulator, scenario, experiment, *options], check=True)
        return experiment

    def build_peer_command(self, peer: str, experiment: Path, output: Path) -> Command:
        return ["Rscript", self.get_bench_file("peers.R"), peer, experiment, output]

    def analyse_experiment(self, program: str, experiment: Path) -> Path:
        """Returns the result directory, cached. Rebuilding isodelta invalidates its results, but not a peer's."""
        output = experiment / program
        record = output / "run.json"
        if program not in METHODS:
            if not any((output / table).exists() for table in ("transcripts.tsv", "expression.tsv")):
                measure_command(self.build_peer_command(program, experiment, output), quiet=True)
        elif not record.exists() or record.stat().st_mtime < ISODELTA.stat().st_mtime:
            measure_command(build_compare_command(experiment, output, "--method", program))
        return output
