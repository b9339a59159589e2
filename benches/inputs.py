"""The readers: unmodified public data, scaling with input size, invalid input, bootstraps, and sample QC flags."""

import gzip
import multiprocessing
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path

import input_files
from accuracy import Score, load_scorer
from harness import ISODELTA, Workspace, build_compare_command, create_parser
from invalid_inputs import GENE_MAP, SHEET, list_invalid_inputs
from tables import print_markdown, read_significant_ids, read_tsv
from timing import Command, ResourceUsage, measure_command

# A header, followed by the rows.
Table = Iterator[list[object]]

BASE_TRANSCRIPT_COUNT = 200_000
ADDRESS_SPACE_LIMIT = 1 << 30
SUBSET_COUNT = 40
TABLE_OPTIONS = "--counts counts.tsv.gz --annotation tx2gene.tsv.gz"
LENGTH_OPTIONS = f"{TABLE_OPTIONS} --lengths efflen.tsv.gz"
# A data set's name, followed by the arguments to run in its directory.
DATASET_RUNS = [
    "airway_salmon compare samples.tsv --annotation ../airway_reads/transcripts.fa.gz",
    "airway_reads compare samples.tsv --transcripts transcripts.fa.gz",
    "airway_bam compare samples.tsv --annotation annotation.gtf.gz",
    "fly_smn_reads compare samples.tsv --annotation annotation.gtf.gz",
    "bandits_example compare samples.tsv --annotation tx2gene.tsv --input-column salmon",
    "bandits_example compare samples.tsv --annotation tx2gene.tsv --input-column kallisto",
    f"bottomly compare samples.tsv {LENGTH_OPTIONS}",
    f"macrophage compare samples.tsv {LENGTH_OPTIONS}",
    f"pasilla compare samples.tsv {TABLE_OPTIONS}",
    f"soneson_fly_sim compare samples.tsv {LENGTH_OPTIONS}",
    f"soneson_fly_sim compare samples.tsv {LENGTH_OPTIONS.replace('counts.tsv', 'eq_classes.tsv')}",
    f"tasic_cells compare samples.tsv {TABLE_OPTIONS}",
    "yeast_48rep expression samples.tsv --counts counts.tsv.gz",
    "proteomics expression c1_c3.samples.tsv --peptides c1_c3.peptides.tsv.xz",
]
FLAG_GROUP_SIZES = {"geuvadis_ceu_chr19": [3, 10], "bottomly": [3, 5, 10], "macrophage": [3, 6]}


def symlink_tree(source: Path, destination: Path, *ignored_patterns: str) -> None:
    ignore = shutil.ignore_patterns(*ignored_patterns)
    shutil.copytree(source, destination, ignore=ignore, copy_function=lambda file, link: Path(link).symlink_to(file))


def run_public_datasets(workspace: Workspace) -> Table:
    yield ["Set", "Arguments", "Called: isoform usage", "Called: expression"]
    for index, (dataset, *arguments) in enumerate(map(str.split, DATASET_RUNS)):
        output = workspace.work_directory / f"set{index}"
        with chdir(workspace.get_dataset(dataset)):
            measure_command([ISODELTA, *arguments, "-q", "-o", output])
        results = (output / "genes.tsv", output / "expression.tsv")
        call_counts = (len(read_significant_ids(path)) if path.exists() else "" for path in results)
        yield [dataset, f"`{' '.join(arguments[2:])}`", *call_counts]


def write_input_files(format_name: str, directory: Path, size: int) -> list[str]:
    """A picklable entry point for the worker process; the writers themselves are closures."""
    return input_files.WRITERS[format_name](directory, size)


def measure_scaling(workspace: Workspace) -> Table:
    yield ["Reader", "Seconds", "At ten times", "Ratio", "Peak MB", "At ten times", "Ratio"]
    sizes = (BASE_TRANSCRIPT_COUNT, 10 * BASE_TRANSCRIPT_COUNT)
    for size in sizes:
        input_files.write_common_files(workspace.work_directory / f"size{size}", size)

    def measure_reader(format_name: str, size: int) -> ResourceUsage:
        directory = workspace.work_directory / "reader"
        symlink_tree(workspace.work_directory / f"size{size}", directory)
        # A child inherits its parent's peak RSS, so a worker process writes the files.
        with multiprocessing.Pool(1) as pool:
            arguments = pool.apply(write_input_files, (format_name, directory, size))
        subcommand = "expression" if "--peptides" in arguments else "check"
        command: Command = [ISODELTA, subcommand, "samples.csv", "-q", *arguments, "-o", "out"]
        with chdir(directory):
            usage = min(measure_command(command) for _ in range(3))
        shutil.rmtree(directory)
        return usage

    for format_name in input_files.WRITERS:
        small, large = (measure_reader(format_name, size) for size in sizes)
        times = [f"{small.seconds:.2f}", f"{large.seconds:.2f}", f"{large.seconds / small.seconds:.1f}"]
        memory = [f"{small.megabytes:.0f}", f"{large.megabytes:.0f}", f"{large.megabytes / small.megabytes:.1f}"]
        yield [format_name, *times, *memory]


def measure_gtf_reader(workspace: Workspace) -> Table:
    yield ["File", "MB", "Seconds", "CPU seconds", "Peak MB"]
    dataset, directory = workspace.get_dataset("human_grch37"), workspace.work_directory
    compressed, uncompressed = dataset / "annotation_all.gtf.gz", directory / "human.gtf"
    with gzip.open(compressed) as source, uncompressed.open("wb") as destination:
        shutil.copyfileobj(source, destination)
    with gzip.open(dataset / "tx2gene.tsv.gz", "rt") as lines:
        transcripts = [line.split("\t")[0] for line in lines][1:]
    input_files.write_common_files(directory, 1)
    counts = directory / "counts.tsv"
    input_files.write_lines(counts, input_files.format_wide_table("tx", len(transcripts), transcripts.__getitem__))
    for gtf in (compressed, uncompressed):
        command: Command = [ISODELTA, "check", directory / "samples.csv", "--counts", counts, "--annotation", gtf, "-q"]
        usage = statistics.median_low(measure_command(command) for _ in range(5))
        yield [gtf.name, f"{gtf.stat().st_size / 1e6:.0f}", *usage.format_cells()]


def time_invalid_inputs(workspace: Workspace) -> Table:
    """Errors are in the last of twelve full-size samples, which is the worst case for time to failure."""
    yield ["Invalid input", "Seconds", "The message has"]
    experiment, directory = workspace.simulate_experiment("dirichlet6", 11), workspace.work_directory / "invalid"
    last_sample = Path(read_tsv(experiment / SHEET)[-1]["path"])
    prlimit = ["prlimit", f"--as={ADDRESS_SPACE_LIMIT}"]
    command: Command = [*prlimit, ISODELTA, "compare", SHEET, "--annotation", GENE_MAP, "-o", "out"]
    for case in list_invalid_inputs(last_sample):
        symlink_tree(experiment, directory)
        (directory / case.path).unlink()
        (directory / case.path).write_bytes(case.mutate((experiment / case.path).read_bytes()))
        start = time.perf_counter()
        process = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        is_rejected = process.returncode == 1 and case.expected_message in process.stderr
        outcome = case.expected_message if is_rejected else f"FAILED: {process.stderr[-300:]}"
        yield [case.label, f"{seconds:.2f}", outcome]
        shutil.rmtree(directory)


def score_ambiguity_sources(workspace: Workspace) -> Table:
    yield ["Scenario", "Ambiguity from", "Genes", "Transcripts"]
    scorer, directory = load_scorer(workspace), workspace.work_directory / "draws"
    ignored_files = {"classes": [], "bootstraps": ["eq_classes*"], "nothing": ["aux_info"]}
    for scenario, seed, gene_count in [("dirichlet6", 1, 0), ("gamma5", 11, 4000), ("people3", 11, 4000)]:
        experiment = workspace.simulate_experiment(scenario, seed, gene_count, bootstrap_count=20)
        for source, patterns in ignored_files.items():
            symlink_tree(experiment, directory, "out", *patterns)
            measure_command(build_compare_command(directory, directory / "out"))
            runs = (scorer(directory, directory / "out", level) for level in ("gene", "transcript"))
            yield [scenario, source, *(Score.from_runs([run]) for run in runs)]
            shutil.rmtree(directory)


def count_flags(dataset: Path, sheet: Path, group_size: int) -> list[object]:
    """Runs `check` on random subsets of the samples, and counts the runs that flag a sample as mislabelled."""
    rows, rng = read_tsv(dataset / "samples.tsv"), random.Random(1)
    conditions = dict.fromkeys(row["condition"] for row in rows)
    groups = [[row["sample"] for row in rows if row["condition"] == condition] for condition in conditions]

    def run_check(samples: list[str]) -> str:
        lines = (f"{name},{index // group_size}" for index, name in enumerate(samples))
        input_files.write_lines(sheet, ["sample,condition"], lines)
        command: Command = [ISODELTA, "check", sheet, *TABLE_OPTIONS.split()]
        return subprocess.run(command, cwd=dataset, capture_output=True, text=True, check=True).stdout

    def count_flagged_runs(draw_samples: Callable[[], list[str]]) -> int:
        return sum("is labelled" in run_check(draw_samples()) for _ in range(SUBSET_COUNT))

    def draw_two_groups() -> list[str]:
        return rng.sample(groups[0], group_size) + rng.sample(groups[1], group_size)

    def draw_swapped() -> list[str]:
        first, *middle, last = draw_two_groups()
        return [last, *middle, first]

    def draw_shuffled() -> list[str]:
        return rng.sample(draw_two_groups(), 2 * group_size)

    has_null_split = len(groups[0]) >= 2 * group_size
    null_count = count_flagged_runs(lambda: rng.sample(groups[0], 2 * group_size)) if has_null_split else ""
    draws = [draw_two_groups, draw_shuffled, draw_swapped]
    return [null_count, *(count_flagged_runs(draw) if len(groups) > 1 else "" for draw in draws)]


def score_sample_flags(workspace: Workspace) -> Table:
    yield ["Set", "Samples", "Runs", "One condition, split", "True labels", "Shuffled", "Two exchanged"]
    for dataset, group_sizes in FLAG_GROUP_SIZES.items():
        for size in group_sizes:
            counts = count_flags(workspace.get_dataset(dataset), workspace.work_directory / "split.csv", size)
            yield [dataset, f"{size} v {size}", SUBSET_COUNT, *counts]


PARTS: dict[str, Callable[[Workspace], Table]] = {
    "sets": run_public_datasets,
    "scaling": measure_scaling,
    "gtf": measure_gtf_reader,
    "refusals": time_invalid_inputs,
    "draws": score_ambiguity_sources,
    "flags": score_sample_flags,
}


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    workspace = Workspace.from_args(args)
    workspace.work_directory.mkdir(parents=True, exist_ok=True)
    for part in args.parts:
        table = PARTS[part](workspace)
        print_markdown([str(cell) for cell in next(table)], table)
        print()


if __name__ == "__main__":
    main()
