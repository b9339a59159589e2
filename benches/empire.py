"""The expression methods on real data: spiked-in proteins, and null splits of yeast against limma-voom."""

import lzma
import random
import subprocess
from itertools import accumulate
from pathlib import Path

from harness import ISODELTA, Workspace, create_parser
from tables import print_markdown, read_significant_ids, read_tsv, write_tsv
from timing import ResourceUsage, measure_command

COUNT_METHODS = ["linear", "empire"]
PEPTIDE_METHODS = ["empire", "ms-empire"]


def run_expression(sheet: Path, table_option: str, table: Path, method: str, output: Path) -> ResourceUsage:
    return measure_command([ISODELTA, "expression", sheet, table_option, table, "--method", method, "-o", output, "-q"])


def write_null_split(sheet: Path, samples: list[str], group_size: int, seed: int) -> Path:
    """Writes a sample sheet with two random groups of `group_size` samples each."""
    selected = random.Random(seed).sample(samples, 2 * group_size)
    rows = ([name, "AB"[index // group_size]] for index, name in enumerate(selected))
    write_tsv(sheet, ["sample", "condition"], rows)
    return sheet


def report_spiked_proteins(dataset: Path, output: Path) -> None:
    peptides, result = dataset / "c1_c3.peptides.tsv.xz", output / "expression.tsv"
    with lzma.open(peptides, "rt") as lines:
        changed = {line.partition(".")[0] for line in lines if line.split("\t")[1] == "true"}

    def score_method(method: str) -> list[object]:
        usage = run_expression(dataset / "c1_c3.samples.tsv", "--peptides", peptides, method, output)
        significant = read_significant_ids(result)
        is_true_by_rank = [row["gene_id"] in changed for row in read_tsv(result) if row["status"] == "tested"]
        true_counts = enumerate(accumulate(is_true_by_rank), 1)
        max_true_count = max(true_count for rank, true_count in true_counts if true_count >= 0.95 * rank)
        fdr = len(significant - changed) / len(significant)
        return [method, len(significant & changed), f"{fdr:.1%}", max_true_count, f"{usage.seconds:.2f}"]

    header = ["Method", "True proteins", "False share", "True at a real 5%", "Seconds"]
    print_markdown(header, map(score_method, PEPTIDE_METHODS))


def report_null_splits(dataset: Path, output: Path, split_count: int) -> None:
    counts, samples = dataset / "counts.tsv.gz", read_tsv(dataset / "samples.tsv")
    replicates = [row["sample"] for row in samples if row["condition"] == "WT" and row["bad_replicate"] == "0"]

    def has_calls(sheet: Path, method: str) -> bool:
        run_expression(sheet, "--counts", counts, method, output)
        return bool(read_significant_ids(output / "expression.tsv"))

    def count_splits_with_calls(size: int) -> list[object]:
        sheets = [write_null_split(output / f"split{seed}.tsv", replicates, size, seed) for seed in range(split_count)]
        voom_calls = subprocess.check_output(["Rscript", Path(__file__).with_name("voom.R"), counts, *sheets]).split()
        by_method = (sum(has_calls(sheet, method) for sheet in sheets) for method in COUNT_METHODS)
        return [f"{size} v {size}", *by_method, sum(int(call_count) > 0 for call_count in voom_calls)]

    header = [f"Splits with any call, of {split_count}", *COUNT_METHODS, "limma-voom"]
    print_markdown(header, map(count_splits_with_calls, (3, 10, 20)))


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--splits", type=int, default=100)
    args = parser.parse_args()
    workspace = Workspace.from_args(args)
    output = workspace.work_directory / "expression"
    report_spiked_proteins(workspace.get_dataset("proteomics"), output)
    if args.splits:
        report_null_splits(workspace.get_dataset("yeast_48rep"), output, args.splits)


if __name__ == "__main__":
    main()
