"""Time and memory against the number of samples, for complete runs and for shards of bandits."""

import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import ISODELTA, Workspace, create_parser
from tables import print_markdown, read_tsv, write_tsv
from timing import USAGE_COLUMNS, Command, measure_interleaved


def clone_sample(sample: Path, clone: Path) -> None:
    """Links the equivalence classes, and perturbs the estimates by up to 10% because `compare` rejects copies."""
    if not clone.exists():
        clone.mkdir(parents=True)
        (clone / "aux_info").symlink_to(sample / "aux_info")
        generator, (header, *lines) = random.Random(clone.name), (sample / "quant.sf").read_text().splitlines()
        fields = (line.rpartition("\t") for line in lines)
        rows = (f"{prefix}\t{float(count) * generator.uniform(0.9, 1.1):.3f}" for prefix, _, count in fields)
        (clone / "quant.sf").write_text("\n".join([header, *rows, ""]))


def write_sheet(cohort: Path, directory: Path, sample_count: int) -> None:
    """Writes a balanced sheet of `sample_count` samples, cloning the cohort's if it has too few."""
    samples, rows = read_tsv(cohort / "samples.tsv"), []
    for group in samples[: len(samples) // 2], samples[len(samples) // 2 :]:
        for index in range(sample_count // 2):
            clone_index, sample = index // len(group), group[index % len(group)]
            name, original = f"{sample['sample']}_{clone_index}", cohort / sample["path"]
            if clone_index:
                clone_sample(original, directory / name)
            rows.append([name, sample["condition"], directory / name if clone_index else original])
    write_tsv(directory / "samples.tsv", ["sample", "condition", "path"], rows)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--samples", nargs="+", type=int, default=[12, 200, 1000])
    parser.add_argument("--parts", nargs="*", default=["50/100"], help="shards to time; 1/N has the largest cluster")
    args = parser.parse_args()
    workspace = Workspace.from_args(args)
    cohort, directory = workspace.simulate_experiment("cohort", 1), workspace.work_directory / "scale"
    directory.mkdir(exist_ok=True)
    inputs: Command = [directory / "samples.tsv", "--annotation", cohort / "tx2gene.tsv", "-q"]
    commands: dict[str, Command] = {"pairs": [ISODELTA, "compare", *inputs, "-o", directory / "out"]}
    for part in args.parts:
        commands[f"shard {part}"] = [ISODELTA, "shard", *inputs, "--part", part, "-o", directory / "shard"]

    def measure_jobs() -> Iterator[list[object]]:
        for sample_count in args.samples:
            write_sheet(cohort, directory, sample_count)
            for name, usage in measure_interleaved(commands, rounds=1).items():
                yield [sample_count, name, *usage.format_cells()]

    print_markdown(["Samples", "Job", *USAGE_COLUMNS], measure_jobs())
    shutil.rmtree(directory)


if __name__ == "__main__":
    main()
