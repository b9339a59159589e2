"""The mapper against kallisto and salmon: speed, memory and accuracy, on simulated and real reads."""

import gzip
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import references
from harness import ISODELTA, Workspace, create_parser
from numpy.typing import NDArray
from sequencing import Library
from tables import print_markdown, read_sample_metadata, read_tsv, write_tsv
from timing import Command, ResourceUsage, measure_command

Counts = NDArray[np.float64]

THREADS = "2"
SHEET_HEADER = ["sample", "fastq_1", "fastq_2"]
PROBE_PAIR_COUNT = 500_000
PRE_MRNA_GROUP = -1


def simulate_inputs(dataset: Path, directory: Path, reference_size: str, pair_count: int) -> None:
    """Writes the reference, the reads and their true counts, unless they are cached in `directory`."""
    if (directory / "truth.npy").exists():
        return
    directory.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(1)
    if reference_size == "small":
        reference = references.read_reference(dataset)
    else:
        reference = references.generate_reference(dataset, rng)
    reference.write_files(directory)
    library = Library(reference, rng)
    write_probe_samples(library, directory)
    np.save(directory / "truth.npy", library.write_fastq(directory / "reads", pair_count))


def write_probe_samples(library: Library, directory: Path) -> None:
    """Writes the pairs of each gene's k-th isoform to sample k, so that a class can be checked against the truth."""
    origins, mates = library.sample_pairs(PROBE_PAIR_COUNT)
    order = np.argsort(library.gene_indices, kind="stable")
    sorted_genes = library.gene_indices[order]
    isoform_ranks = np.empty_like(order)
    isoform_ranks[order] = np.arange(order.size) - np.searchsorted(sorted_genes, sorted_genes)
    groups = np.concatenate([isoform_ranks, np.full(isoform_ranks.size, PRE_MRNA_GROUP)])[origins]
    (directory / "probes").mkdir(exist_ok=True)
    for group in np.unique(groups):
        for mate, reads in enumerate(mates, 1):
            fastq = library.format_fastq(reads[groups == group], 0, mate)
            (directory / "probes" / f"{group}_{mate}.fq.gz").write_bytes(gzip.compress(fastq, 1))
    rows = ([group, f"probes/{group}_1.fq.gz", f"probes/{group}_2.fq.gz"] for group in np.unique(groups))
    write_tsv(directory / "probes.tsv", SHEET_HEADER, rows)
    np.save(directory / "ranks.npy", isoform_ranks)


def report_class_accuracy(directory: Path) -> None:
    output, isoform_ranks = directory / "probed", np.load(directory / "ranks.npy")
    shutil.rmtree(output, ignore_errors=True)
    options = ["--index", str(directory / "isodelta.index"), "--min-mapped", "0", "--strandedness", "unstranded"]
    measure_command([ISODELTA, "count", directory / "probes.tsv", "-o", output, "-q", *options])
    correct_count = total_count = 0
    for row in read_tsv(output / "samples.tsv"):
        group, metadata = int(row["sample"].lstrip("'")), read_sample_metadata(output / row["path"])
        if group == PRE_MRNA_GROUP:
            print(f"Pairs from precursors that were counted (some lie in exons): {metadata['percent_mapped']:.1f}%")
            continue
        lines = gzip.decompress((output / row["path"] / "aux_info/eq_classes.txt.gz").read_bytes()).splitlines()
        classes = (map(int, line.split()) for line in lines[2 + isoform_ranks.size :])
        correct_count += sum(count for _, *members, count in classes if group in isoform_ranks[members])
        total_count += int(metadata["num_processed"])
    print(f"Pairs from transcripts whose class holds the true one: {100 * correct_count / total_count:.2f}%")


class Quantifiers:
    """Runs isodelta, kallisto and each salmon binary on one reference."""

    def __init__(self, directory: Path, salmon_paths: list[str]) -> None:
        self.directory = directory
        self.salmon_paths = {f"salmon{number}": path for number, path in enumerate(salmon_paths, 1)}
        self.names = ["isodelta", "kallisto", *self.salmon_paths]

    def build_indexes(self, transcripts: Path) -> None:
        """Always rebuilds isodelta's index; those of the peers are cached."""
        commands: dict[str, Command] = {
            "isodelta": [ISODELTA, "index", "-q", "--threads", THREADS, "--transcripts", transcripts, "-o"],
            "kallisto": ["kallisto", "index", transcripts, "-i"],
        }
        for name, salmon in self.salmon_paths.items():
            commands[name] = [salmon, "index", "--keepDuplicates", "-p", THREADS, "-t", transcripts, "-i"]
        for name in self.names:
            index = self.directory / f"{name}.index"
            if name == "isodelta" or not index.exists():
                usage = measure_command([*commands[name], index], quiet=True)
                print(f"Index of {name}: {usage.seconds:.1f} s, {usage.megabytes:.0f} MB", flush=True)

    def quantify_reads(self, name: str, fastq_1: Path, fastq_2: Path) -> ResourceUsage:
        index, output = self.directory / f"{name}.index", self.directory / name
        shutil.rmtree(output, ignore_errors=True)
        command: Command
        if name == "isodelta":
            sheet = self.directory / "sheet.tsv"
            write_tsv(sheet, SHEET_HEADER, [[name, fastq_1, fastq_2]])
            command = [ISODELTA, "count", sheet, "--index", index, "-o", self.directory, "--threads", THREADS]
        elif name == "kallisto":
            command = ["kallisto", "quant", "-i", index, "-o", output, "-t", THREADS, fastq_1, fastq_2]
        else:
            reads: Command = ["-l", "A", "-1", fastq_1, "-2", fastq_2]
            command = [self.salmon_paths[name], "quant", "-i", index, *reads, "-o", output, "-p", THREADS]
        return measure_command(command, quiet=True)

    def read_counts(self, name: str) -> dict[str, float]:
        output = self.directory / name
        if name == "kallisto":
            return {row["target_id"]: float(row["est_counts"]) for row in read_tsv(output / "abundance.tsv")}
        return {row["Name"]: float(row["NumReads"]) for row in read_tsv(output / "quant.sf")}


def compute_midranks(values: Counts) -> Counts:
    _, inverse, tie_counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(np.cumsum(tie_counts) - tie_counts / 2, np.float64)[inverse]


def format_accuracy(counts: Counts, truth: Counts) -> list[str]:
    errors = np.abs(counts - truth)
    spearman = np.corrcoef(compute_midranks(counts.round()), compute_midranks(truth))[0, 1]
    log_pearson = np.corrcoef(np.log1p(counts), np.log1p(truth))[0, 1]
    relative_errors = errors / np.maximum(counts + truth, 1e-9) * (np.maximum(counts, truth) >= 0.5)
    misassigned = errors.sum() / truth.sum()
    return [f"{spearman:.4f}", f"{log_pearson:.4f}", f"{relative_errors.mean():.4f}", f"{100 * misassigned:.2f}%"]


def score_simulated_reads(quantifiers: Quantifiers, rounds: int) -> Iterator[list[str]]:
    directory = quantifiers.directory
    fastqs, truth = [directory / f"reads_{mate}.fq.gz" for mate in (1, 2)], np.load(directory / "truth.npy")
    runs = [{name: quantifiers.quantify_reads(name, *fastqs) for name in quantifiers.names} for _ in range(rounds)]
    transcripts = list(quantifiers.read_counts("isodelta"))
    for name in quantifiers.names:
        usage, counts = sorted(run[name] for run in runs)[rounds // 2], quantifiers.read_counts(name)
        estimates = np.array([counts.get(transcript, 0.0) for transcript in transcripts])
        speed = [f"{usage.seconds:.1f}", f"{truth.sum() / usage.seconds / 1e6:.2f}", f"{usage.megabytes:.0f}"]
        yield [name, *speed, *format_accuracy(estimates, truth[: len(transcripts)])]


def report_scaling(quantifiers: Quantifiers) -> None:
    """Quantifies four concatenated copies of the reads."""
    fastqs = [quantifiers.directory / f"fourfold_{mate}.fq.gz" for mate in (1, 2)]
    for mate, path in enumerate(fastqs, 1):
        with path.open("wb") as destination:
            for _ in range(4):
                with (quantifiers.directory / f"reads_{mate}.fq.gz").open("rb") as source:
                    shutil.copyfileobj(source, destination)
    usage = quantifiers.quantify_reads("isodelta", *fastqs)
    print(f"Four times the reads: {usage.seconds:.1f} s, {usage.megabytes:.0f} MB")
    for path in fastqs:
        path.unlink()


def compare_on_real_reads(quantifiers: Quantifiers, dataset: Path) -> Iterator[list[str]]:
    for row in read_tsv(dataset / "samples.tsv"):
        log_gene_counts, rates = {}, []
        for name in quantifiers.names:
            quantifiers.quantify_reads(name, dataset / row["fastq1"], dataset / row["fastq2"])
            counts = quantifiers.read_counts(name)
            # The second field of a GENCODE FASTA header is the gene.
            _, gene_indices = np.unique([header.split("|")[1] for header in counts], return_inverse=True)
            log_gene_counts[name] = np.log1p(np.bincount(gene_indices, list(counts.values())))
            rates.append(f"{read_sample_metadata(quantifiers.directory / name)['percent_mapped']:.1f}%")
        correlations = (
            np.corrcoef(log_gene_counts["isodelta"], log_gene_counts[name])[0, 1] for name in quantifiers.salmon_paths
        )
        yield [row["sample"], *rates, *(f"{correlation:.4f}" for correlation in correlations)]


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("reference", choices=["small", "large", "airway"])
    parser.add_argument("--salmon", nargs="+", default=["salmon"], help="salmon binaries, labelled salmon1 onwards")
    parser.add_argument("--only", nargs="+", help="the programs to run; must include isodelta")
    parser.add_argument("--pairs", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    workspace = Workspace.from_args(args)
    directory = workspace.work_directory / f"mapping-{args.reference}"
    quantifiers = Quantifiers(directory, args.salmon)
    if args.reference == "airway":
        directory.mkdir(parents=True, exist_ok=True)
        dataset = workspace.get_dataset("airway_reads")
        quantifiers.names.remove("kallisto")
        quantifiers.build_indexes(dataset / "transcripts.fa.gz")
        header = ["Sample", *quantifiers.names, *(f"Correlation with {name}" for name in quantifiers.salmon_paths)]
        print_markdown(header, compare_on_real_reads(quantifiers, dataset))
        return
    simulate_inputs(workspace.get_dataset("human_grch37"), directory, args.reference, args.pairs)
    quantifiers.names = args.only or quantifiers.names
    quantifiers.build_indexes(directory / "transcripts.fa")
    speed_columns = ["Seconds", "Million pairs a second", "Peak MB"]
    accuracy_columns = ["Spearman", "Pearson of logs", "Relative difference", "Reads misplaced"]
    print_markdown(["Program", *speed_columns, *accuracy_columns], score_simulated_reads(quantifiers, args.rounds))
    report_class_accuracy(directory)
    report_scaling(quantifiers)


if __name__ == "__main__":
    main()
