"""Every command on three input sizes, each about ten times the previous, from the shell, Python and R.

With `--callers python r`, the module must be installed for this interpreter, and the package for Rscript.
"""

import gzip
import itertools
import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import ISODELTA, Workspace, create_parser
from tables import print_markdown, read_tsv
from timing import Command, ResourceUsage, measure_command

SIZES = ["small", "usual", "tenfold"]
PYTHON_SCRIPT = "import isodelta, json, sys; getattr(isodelta, sys.argv[1])(**json.loads(sys.argv[2]), quiet=True)"
PYTHON_COMMANDS = ("compare", "expression", "count", "simulate", "evaluate")
R_JOBS = ("compare", "compare --counts")


@dataclass(frozen=True)
class Job:
    """One invocation. The keys of `positional` and `options` are the Python API's parameter names."""

    name: str
    command: str
    positional: dict[str, object]
    options: dict[str, object]

    def build_shell_command(self) -> Command:
        def to_strings(value: object) -> list[str]:
            return [str(item) for item in (value if isinstance(value, list) else [value])]

        positional = [item for value in self.positional.values() for item in to_strings(value)]
        options = [
            f"--{key.replace('_', '-')}={item}" for key, value in self.options.items() for item in to_strings(value)
        ]
        return [ISODELTA, "-q", self.command, *positional, *options]

    def build_command(self, caller: str) -> Command | None:
        """Returns None if the bindings of `caller` do not expose this job."""
        keywords = self.positional | self.options
        if caller == "shell":
            return self.build_shell_command()
        if caller == "python" and self.command in PYTHON_COMMANDS:
            return [sys.executable, "-c", PYTHON_SCRIPT, self.command, json.dumps(keywords, default=str)]
        if caller == "r" and self.name in R_JOBS:
            arguments = ", ".join(f"{key} = {json.dumps(str(value))}" for key, value in keywords.items())
            return ["Rscript", "-e", f"results <- isodelta::compare({arguments}, quiet = TRUE)"]
        return None


def generate_count_jobs(workspace: Workspace, directory: Path, size_index: int) -> Iterator[Job]:
    """Uses the complete human annotation: 1,200 genes in 12 samples, or all genes with a donor in 12 or 120."""
    gtf, mice = workspace.get_dataset("human_grch37") / "annotation_all.gtf.gz", workspace.get_dataset("bottomly")
    experiment, results = directory / "counts", directory / "results"
    donors = {"counts": mice / "counts.tsv.gz", "samples": mice / "samples.tsv", "condition": "D2", "annotation": gtf}
    design = {"scenario": "permuted", "genes": [1200, 10**6, 10**6][size_index], "replicates": [6, 6, 60][size_index]}
    yield Job("simulate counts", "simulate", {"kind": "counts"}, {**donors, **design, "output": experiment})

    sheet: dict[str, object] = {"samples": experiment / "samples.tsv"}
    annotation, scratch = {"annotation": experiment / "tx2gene.tsv"}, {"output": directory / "other"}
    tables = {"counts": experiment / "counts.tsv", "lengths": experiment / "lengths.tsv"}
    yield Job("check", "check", sheet, {**annotation})
    yield Job("compare", "compare", sheet, {**annotation, "output": results})
    yield Job("compare --counts", "compare", sheet, {**annotation, **tables, **scratch})
    yield Job("compare --export", "compare", sheet, {**annotation, "export": ["isar", "multiqc"], **scratch})
    yield Job("compare --method empires", "compare", sheet, {**annotation, "method": "empires", **scratch})
    yield Job("expression", "expression", sheet, {"counts": experiment / "counts.tsv", **scratch})

    top_genes = [row["gene_id"] for row in read_tsv(results / "genes.tsv")[: 10**size_index]]
    # A figure of 100 genes exceeds the size limit of a PNG.
    for extension in ["pdf", "png"] if size_index < 2 else ["pdf"]:
        figure = directory / f"figure.{extension}"
        yield Job(f"plot, {extension}", "plot", {"results": results, "genes": top_genes}, {"output": figure})
    yield Job("evaluate", "evaluate", {"experiment": experiment, "results": results}, {**scratch})

    grid = {"genes": [200, 2000, 2000][size_index], "rounds": [1, 1, 10][size_index], "depths": 1, "effects": 1}
    yield Job("simulate power", "simulate", {"kind": "power"}, {**donors, **grid, "output": directory / "power"})

    shard = directory / "shard"
    yield Job("shard, one of 100", "shard", sheet, {**annotation, "part": "50/100", "output": shard})
    if size_index < 2:
        yield Job("shard, all in one", "shard", sheet, {**annotation, "part": "1/1", "output": shard})
        yield Job("compare --shards", "compare", sheet, {**annotation, "method": "bandits", "shards": shard, **scratch})


def write_transcripts(source: Path, fasta: Path, size_index: int) -> None:
    """Writes a tenth of the transcripts, all of them, or ten copies under different permutations of the alphabet."""
    records = [record.partition("\n") for record in gzip.decompress(source.read_bytes()).decode().split(">")[1:]]
    selected = records[: len(records) // [10, 1, 1][size_index]]
    permutations = list(itertools.permutations("ACGT"))[: [1, 1, 10][size_index]]
    with fasta.open("w") as file:
        for copy_index, permutation in enumerate(permutations):
            translation = str.maketrans("ACGT", "".join(permutation))
            file.writelines(f">{copy_index}_{name}\n{bases.translate(translation)}" for name, _, bases in selected)


def generate_read_jobs(workspace: Workspace, directory: Path, size_index: int) -> Iterator[Job]:
    """Uses 6,624 human transcripts in four samples."""
    human, yeast = workspace.get_dataset("human_grch37"), workspace.get_dataset("yeast_48rep")
    reads, index = directory / "reads", directory / "index"
    annotation = {"annotation": human / "annotation.gtf.gz"}
    reference = {**annotation, "genome": human / "genome.fa.gz"}
    write_transcripts(human / "transcripts.fa.gz", directory / "transcripts.fa", size_index)
    yield Job("index", "index", {}, {"transcripts": directory / "transcripts.fa", "output": index})

    donors = {"counts": yeast / "counts.tsv.gz", "samples": yeast / "samples.tsv", "condition": "WT"}
    design = {"replicates": 2, "depth": 10.0 ** (size_index - 2), "output": directory / "yeast"}
    setup_jobs = [
        Job("", "simulate", {"kind": "counts"}, {**donors, **annotation, **design}),
        Job("", "index", {}, {**reference, "output": index}),
    ]
    for job in setup_jobs:
        measure_command(job.build_shell_command())
    source: dict[str, object] = {"kind": "reads", "experiment": directory / "yeast"}
    yield Job("simulate reads", "simulate", source, {**reference, "output": reads})
    uncached = {"output": directory / "uncached"}
    yield Job("count, reads", "count", {"samples": reads / "samples.tsv"}, {"index": index, **uncached})
    yield Job("count, alignments", "count", {"samples": reads / "alignments.tsv"}, {**annotation, **uncached})
    yield Job("compare, alignments", "compare", {"samples": reads / "alignments.tsv"}, {**annotation, **uncached})


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--callers", nargs="+", choices=["shell", "python", "r"], default=["shell"])
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    workspace = Workspace.from_args(args)
    directory = workspace.work_directory / "commands"

    def measure_uncached(command: Command) -> ResourceUsage:
        # `count` would skip samples that are already in its output directory.
        shutil.rmtree(directory / "uncached", ignore_errors=True)
        return measure_command(command)

    # Indexed by caller, job name and size.
    cells: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for size in args.sizes:
        directory.mkdir(parents=True, exist_ok=True)
        generators = (generate_count_jobs, generate_read_jobs)
        for job in itertools.chain(*(generate(workspace, directory, SIZES.index(size)) for generate in generators)):
            # The shell variant always runs first, because later jobs read its output.
            for caller in dict.fromkeys(["shell", *args.callers]):
                if command := job.build_command(caller):
                    usage = min(measure_uncached(command) for _ in range(args.rounds))
                    cell = f"{usage.seconds:.2f} / {usage.cpu_seconds:.2f} / {usage.megabytes:,.0f}"
                    cells[caller][job.name][size] = cell
                    print(size, caller, job.name, cell, sep="\t", file=sys.stderr)
        shutil.rmtree(directory)
    print("Seconds / CPU seconds / peak MB")
    rows = (
        [caller, job_name, *(by_size.get(size, "") for size in args.sizes)]
        for caller in args.callers
        for job_name, by_size in cells[caller].items()
    )
    print_markdown(["Caller", "Command", *args.sizes], rows)


if __name__ == "__main__":
    main()
