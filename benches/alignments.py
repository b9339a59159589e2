"""Counting alignments: speed against `samtools view -c`, and results on real files."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
from harness import ISODELTA, Workspace, create_parser
from tables import read_gene_map, read_sample_metadata, read_tsv
from timing import Command, ResourceUsage, measure_command


def run_count(sheet: Path, output: Path, *options: str | Path) -> ResourceUsage:
    # `count` would skip samples that are already in `output`.
    shutil.rmtree(output, ignore_errors=True)
    return measure_command([ISODELTA, "count", sheet, "-o", output, "-q", *options])


def list_sample_directories(output: Path) -> list[Path]:
    return [output / row["path"] for row in read_tsv(output / "samples.tsv")]


def read_counts(output: Path) -> dict[str, list[float]]:
    """Maps each transcript to its estimated count in each sample."""
    samples = [read_tsv(directory / "quant.sf") for directory in list_sample_directories(output)]
    return {rows[0]["Name"]: [float(row["NumReads"]) for row in rows] for rows in zip(*samples, strict=True)}


def report_assignment_rates(dataset: Path, output: Path) -> None:
    run_count(dataset / "samples.tsv", output, "--annotation", dataset / "annotation.gtf.gz")
    rates = (read_sample_metadata(directory)["percent_mapped"] for directory in list_sample_directories(output))
    print(f"{dataset.name}: counted", ", ".join(f"{rate:.1f}%" for rate in rates))


def report_fastq_agreement(dataset: Path, bam_output: Path, fastq_output: Path) -> None:
    reference: Command = ["--genome", dataset / "genome.fa.gz", "--annotation", dataset / "annotation.gtf.gz"]
    run_count(dataset / "samples.tsv", fastq_output, "--input-column", "fastq1", *reference)
    from_fastq, from_bam = read_counts(fastq_output), read_counts(bam_output)
    gene_map = read_gene_map(dataset / "tx2gene.tsv.gz")
    transcript_counts = np.array([[counts[name] for name in from_fastq] for counts in (from_fastq, from_bam)])
    _, gene_indices = np.unique([gene_map[name] for name in from_fastq], return_inverse=True)
    gene_counts = np.eye(gene_indices.max() + 1)[gene_indices].T @ transcript_counts
    for level, counts in {"transcript": transcript_counts, "gene": gene_counts}.items():
        correlation = np.corrcoef(np.log1p(counts.reshape(2, -1)))[0, 1]
        fastq_counts, bam_counts = counts
        discordance = np.abs(fastq_counts - bam_counts).sum() / bam_counts.sum()
        summary = f"logs correlate at {correlation:.4f}; {discordance:.1%} of reads differ"
        print(f"fly, FASTQ against BAM, by {level}: {summary}")


def report_sirv_accuracy(dataset: Path, output: Path) -> None:
    """The SIRV E0 mix is equimolar, so each isoform's expected count is its gene's mean."""
    counts, gene_map = read_counts(output), read_gene_map(dataset / "tx2gene.tsv.gz")
    abundances = np.array([sample_counts[0] for sample_counts in counts.values()])
    _, gene_indices = np.unique([gene_map[name] for name in counts], return_inverse=True)
    ratios = abundances * (np.bincount(gene_indices) / np.bincount(gene_indices, abundances))[gene_indices]
    within = ", ".join(f"{np.sum((ratios > 1 / fold) & (ratios < fold))} within {fold}-fold" for fold in (2, 4))
    print(f"SIRV shares against equal ones: of {ratios.size} isoforms, {within}, {np.sum(abundances >= 1)} with a read")


def report_real_data(workspace: Workspace, output: Path) -> None:
    for name in ["airway_bam", "sgnex_a549_longread", "fly_smn_reads", "sirv_e0_longread"]:
        report_assignment_rates(workspace.get_dataset(name), output / name)
    report_fastq_agreement(workspace.get_dataset("fly_smn_reads"), output / "fly_smn_reads", output / "mapped")
    report_sirv_accuracy(workspace.get_dataset("sirv_e0_longread"), output / "sirv_e0_longread")


def report_speed(bam: Path, annotation: Path, output: Path, threads: str, rounds: int) -> None:
    sheet = output / "sheet.tsv"
    sheet.write_text(f"sample\tbam\ntimed\t{bam.resolve()}\n")
    samtools_command: Command = ["samtools", "view", "-c", "-@", threads, bam]
    record_count = int(subprocess.run(samtools_command, check=True, capture_output=True).stdout)
    options: Command = ["--annotation", annotation, "--threads", threads]
    runs = [(run_count(sheet, output / "timed", *options), measure_command(samtools_command)) for _ in range(rounds)]
    isodelta, samtools = (sorted(usages)[rounds // 2] for usages in zip(*runs, strict=True))
    times = f"{isodelta.seconds:.2f} s and {isodelta.megabytes:.0f} MB; samtools {samtools.seconds:.2f} s"
    print(f"{bam.name}, {record_count} records: {times}; ratio {isodelta.seconds / samtools.seconds:.2f}")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--bam", nargs="+", type=Path, help="time these files instead; requires --annotation")
    parser.add_argument("--annotation", type=Path)
    parser.add_argument("--threads", default="2")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    workspace = Workspace.from_args(args)
    output = workspace.work_directory / "alignments"
    output.mkdir(parents=True, exist_ok=True)
    for bam in args.bam or []:
        report_speed(bam, args.annotation, output, args.threads, args.rounds)
    if not args.bam:
        report_real_data(workspace, output)


if __name__ == "__main__":
    main()
