"""The simulators' speed, the agreement of `evaluate` with score.py, and the EmpiReS paper's experiment from reads."""

import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from harness import ISODELTA, METHODS, Workspace, build_compare_command, create_parser
from tables import Row, print_markdown, read_tsv, write_tsv
from timing import USAGE_COLUMNS, Command, measure_command, measure_interleaved

PROGRAMS = [*METHODS, "limma", "dexseq", "drimseq"]
SCORE_COLUMNS = ["tested", "called", "fdr", "tpr", "tpr_at_fdr5", "ap", "null_p01"]


class ReadJob(NamedTuple):
    pair_count: int
    command: Command


class ScoreKey(NamedTuple):
    level: str
    program: str
    arm: str


def run_isodelta(*arguments: str | Path) -> None:
    subprocess.run([ISODELTA, "-q", *arguments], check=True)


class Simulator:
    """Builds `isodelta simulate` commands for the human reference."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.directory = workspace.work_directory / "simulation"
        self.directory.mkdir(parents=True, exist_ok=True)
        human = workspace.get_dataset("human_grch37")
        self.annotation, self.full_annotation = human / "annotation.gtf.gz", human / "annotation_all.gtf.gz"
        self.transcripts = human / "transcripts.fa.gz"
        samples = read_tsv(workspace.get_dataset("yeast_48rep") / "samples.tsv")
        rows = ([row["sample"], "WT"] for row in samples if (row["condition"], row["bad_replicate"]) == ("WT", "0"))
        write_tsv(self.directory / "yeast.tsv", ["sample", "condition"], rows)

    def build_counts_command(self, donors: str, annotation: Path, output: Path, *options: str) -> Command:
        """The donors are the wild-type yeast replicates that passed QC, or Bottomly's DBA/2J mice."""
        dataset = self.workspace.get_dataset(donors)
        mice: Command = [dataset / "samples.tsv", "--condition", "D2"]
        sheet = [self.directory / "yeast.tsv"] if donors == "yeast_48rep" else mice
        inputs: Command = ["--counts", dataset / "counts.tsv.gz", "--samples", *sheet, "--annotation", annotation]
        return [ISODELTA, "-q", "simulate", "counts", *inputs, "-o", output, *options]

    def build_reads_command(self, experiment: Path, output: Path, *options: str | Path) -> Command:
        reference: Command = ["--annotation", self.annotation, "--transcripts", self.transcripts]
        return [ISODELTA, "-q", "simulate", "reads", experiment, *reference, "-o", output, *options]

    def build_bias_options(self) -> Command:
        airway = self.workspace.get_dataset("airway_bam")
        return ["--bias-annotation", airway / "annotation.gtf.gz", "--bias-from", *sorted(airway.glob("*.bam"))]


def count_fragments(experiment: Path) -> int:
    return sum(int(cell) for row in read_tsv(experiment / "counts.tsv") for cell in list(row.values())[1:])


def report_count_speed(simulator: Simulator, rounds: int) -> None:
    annotation, output = simulator.full_annotation, simulator.directory / "full"
    commands = {
        f"{donors}, {scenario}": simulator.build_counts_command(donors, annotation, output, "--scenario", scenario)
        for donors, scenario in [("yeast_48rep", "swap"), ("bottomly", "swap"), ("bottomly", "permuted")]
    }
    usages = measure_interleaved(commands, rounds)
    print_markdown(["Counts", *USAGE_COLUMNS], ([name, *usage.format_cells()] for name, usage in usages.items()))


def report_read_speed(simulator: Simulator, rounds: int) -> None:
    """Times `simulate reads` at two depths, and wgsim at the lower one."""
    output, small, large = (simulator.directory / name for name in ("timed", "small", "large"))
    for experiment, depth in [(small, "0.02"), (large, "0.2")]:
        command = simulator.build_counts_command("yeast_48rep", simulator.annotation, experiment, "--depth", depth)
        measure_command(command)

    def create_job(experiment: Path, *options: str | Path) -> ReadJob:
        return ReadJob(count_fragments(experiment), simulator.build_reads_command(experiment, output, *options))

    wgsim = 'wgsim -N $1 -1 100 -2 100 -d 200 -s 60 -e 0.01 -r 0 "$2" /dev/fd/3 /dev/fd/4 3>&1 >/dev/null 2>&1'
    pipeline = f'{{ {wgsim} | gzip -1 >"$3.1.gz"; }} 4>&1 | gzip -1 >"$3.2.gz"'
    pair_count = count_fragments(small)
    wgsim_command: Command = ["sh", "-c", pipeline, "-", str(pair_count), simulator.transcripts, output]
    jobs = {
        "FASTQ": create_job(large, "--no-bam"),
        "FASTQ and BAM": create_job(large),
        "FASTQ and BAM, biased": create_job(large, *simulator.build_bias_options()),
        "FASTQ and BAM, a tenth": create_job(small),
        "wgsim and gzip -1": ReadJob(pair_count, wgsim_command),
    }
    usages = measure_interleaved({name: job.command for name, job in jobs.items()}, rounds)
    rows = (
        [name, job.pair_count, f"{job.pair_count / usages[name].seconds:.0f}", *usages[name].format_cells()]
        for name, job in jobs.items()
    )
    print_markdown(["Reads", "Pairs", "Pairs a second", *USAGE_COLUMNS], rows)
    shutil.rmtree(output)


def report_scorer_agreement(workspace: Workspace, directory: Path) -> None:
    """Prints the maximum absolute difference between the scores of `evaluate` and of score.py."""
    differences: list[float] = []
    for scenario in ["dirichlet3", "swap3", "people3", "gamma5"]:
        experiment = workspace.simulate_experiment(scenario, 1, gene_count=2000)
        for method in ("pairs", "empires"):
            measure_command(build_compare_command(experiment, directory / method, "--method", method))
        measure_command(workspace.build_peer_command("limma", experiment, directory / "limma"))
        results = [directory / name for name in ("pairs", "empires", "limma")]
        run_isodelta("evaluate", experiment, *results, "-o", directory / "scores")
        actual = {(row["result"], row["level"]): row for row in read_tsv(directory / "scores" / "scores.tsv")}
        stdout = subprocess.check_output([sys.executable, workspace.get_bench_file("score.py"), experiment, *results])
        for name, level, *cells in (line.split() for line in stdout.decode().splitlines()[1:]):
            expected = zip(SCORE_COLUMNS, cells, strict=True)
            differences += [abs(float(actual[name, level][column]) - float(cell)) for column, cell in expected]
    print(f"{len(differences)} scores; the largest difference is {max(differences):.5f}")


def evaluate_programs(workspace: Workspace, experiment: Path) -> list[Row]:
    results = (workspace.analyse_experiment(program, experiment) for program in PROGRAMS)
    run_isodelta("evaluate", experiment, *results, "-o", experiment)
    return read_tsv(experiment / "scores.tsv")


def simulate_arms(simulator: Simulator, seed: str, depth: str) -> dict[str, Path]:
    """Returns the cached counts of each arm: even or biased coverage, with true alignments or mapped reads."""
    directory = simulator.directory / f"paper-{depth}-{seed}"
    counts, reads = directory / "counts", directory / "reads"
    options = ["--seed", seed, "--depth", depth, "--genes", "500", "--dtu", "0.3"]
    measure_command(simulator.build_counts_command("yeast_48rep", simulator.annotation, counts, *options))
    count_arguments: dict[str, Command] = {
        "true": [reads / "alignments.tsv", "--annotation", simulator.annotation],
        "mapped": [reads / "samples.tsv", "--transcripts", simulator.transcripts],
    }
    arms: dict[str, Path] = {}
    for coverage, bias_options in [("even", []), ("biased", simulator.build_bias_options())]:
        outputs = {source: directory / f"{coverage}-{source}" for source in count_arguments}
        if not all((output / "truth_transcripts.tsv").exists() for output in outputs.values()):
            measure_command(simulator.build_reads_command(counts, reads, "--seed", seed, *bias_options))
            for source, output in outputs.items():
                run_isodelta("count", *count_arguments[source], "-o", output)
                for table in ["tx2gene.tsv", "truth_genes.tsv", "truth_transcripts.tsv"]:
                    shutil.copy(reads / table, output)
            shutil.rmtree(reads)
        arms |= {f"{coverage}, {source}": output for source, output in outputs.items()}
    return arms


def report_paper_experiment(simulator: Simulator, seeds: list[str], depth: str) -> None:
    """Prints FDR, recall and average precision, averaged over `seeds`."""
    runs: dict[ScoreKey, list[Row]] = defaultdict(list)
    for seed in seeds:
        for arm, experiment in simulate_arms(simulator, seed, depth).items():
            for row in evaluate_programs(simulator.workspace, experiment):
                runs[ScoreKey(row["level"], row["result"], arm)].append(row)

    def format_cell(key: ScoreKey) -> str:
        fdr, recall, precision = (mean(float(row[column]) for row in runs[key]) for column in ("fdr", "tpr", "ap"))
        return f"{fdr:.1%} / {recall:.3f} / {precision:.3f}"

    arms = list(dict.fromkeys(key.arm for key in runs))
    for level in ["gene", "transcript"]:
        print()
        rows = ([program, *(format_cell(ScoreKey(level, program, arm)) for arm in arms)] for program in PROGRAMS)
        print_markdown([level, *arms], rows)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("part", choices=["speed", "agreement", "paper"])
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--seeds", nargs="+", default=["11"])
    parser.add_argument("--depth", default="0.5")
    args = parser.parse_args()
    simulator = Simulator(Workspace.from_args(args))
    if args.part == "speed":
        report_count_speed(simulator, args.rounds)
        print()
        report_read_speed(simulator, args.rounds)
    elif args.part == "agreement":
        report_scorer_agreement(simulator.workspace, simulator.directory)
    else:
        report_paper_experiment(simulator, args.seeds, args.depth)


if __name__ == "__main__":
    main()
