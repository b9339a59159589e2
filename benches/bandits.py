"""The agreement of `bandits` with the published program on its example data, and with itself across seeds."""

import math
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from statistics import correlation, mean, median, quantiles
from typing import NamedTuple

from harness import Workspace, build_compare_command, create_parser
from tables import print_markdown, read_tsv
from timing import measure_command

# The published program uses incorrect effective lengths for these genes.
EXCLUDED_GENES = {f"ENSG00000{number}" for number in (157916, 188976, 189339, 197785, 215790, 224870, 248333)}
MIN_REPORTED_DISTANCE = 0.155


class Key(NamedTuple):
    gene: str
    transcript: str
    group: str


Proportions = dict[Key, float]


def read_proportions(path: Path, gene_column: str, transcript_column: str, group_prefix: str) -> Proportions:
    return {
        Key(row[gene_column], row[transcript_column], group): float(row[group_prefix + group])
        for row in read_tsv(path)
        for group in "AB"
        if row[gene_column] not in EXCLUDED_GENES and row[group_prefix + group] != "NA"
    }


def compute_distances(first: Proportions, second: Proportions) -> Proportions:
    return {key: abs(first[key] - second[key]) for key in first.keys() & second.keys()}


def summarise_distances(label: str, distances: Proportions) -> list[str]:
    values = list(distances.values())
    statistics = (median(values), quantiles(values, n=20)[-1], max(values))
    return [label, str(len(values)), *(f"{statistic:.3f}" for statistic in statistics)]


def sum_gene_counts(dataset: Path, group: str) -> dict[str, float]:
    gene_map = {row["transcript_id"]: row["gene_id"] for row in read_tsv(dataset / "tx2gene.tsv")}
    counts: dict[str, float] = defaultdict(float)
    for sample in (row for row in read_tsv(dataset / "samples.tsv") if row["group"] == group):
        for row in read_tsv(dataset / sample["salmon"] / "quant.sf"):
            counts[gene_map[row["Name"]]] += float(row["NumReads"])
    return counts


def report_reference_agreement(dataset: Path, output: Path) -> None:
    options = ["--input-column", "salmon", "--method", "bandits", "--precision-prior", "3.658696,3.622948"]
    measure_command(build_compare_command(dataset, output, *options))
    actual = read_proportions(output / "transcripts.tsv", "gene_id", "transcript_id", "share_")
    paths = (dataset / "expected" / f"salmon_seed{seed}_transcripts.tsv" for seed in (1, 2, 3))
    references = [read_proportions(path, "Gene_id", "Transcript_id", "Mean ") for path in paths]
    distances = compute_distances(actual, {key: mean(run[key] for run in references) for key in references[0]})
    gene_counts = {group: sum_gene_counts(dataset, group) for group in "AB"}
    well_covered = {key: distance for key, distance in distances.items() if gene_counts[key.group][key.gene] >= 100}
    rows = [
        summarise_distances(f"Seeds {a + 1} and {b + 1}", compute_distances(references[a], references[b]))
        for a, b in combinations(range(3), 2)
    ]
    rows.append(summarise_distances("Ours and their mean", distances))
    rows.append(summarise_distances("The same, with 100 reads in the condition", well_covered))
    print_markdown(["Runs", "Shares", "Median", "95%", "Largest"], rows)
    # Keys are visited in ascending order of distance, so the maximum is written last.
    max_distances = {(key.gene, key.group): distances[key] for key in sorted(distances, key=distances.__getitem__)}
    for (gene, group), distance in sorted(max_distances.items()):
        if distance > MIN_REPORTED_DISTANCE:
            print(f"{gene} in {group}: {distance:.2f} apart, with {gene_counts[group][gene]:.0f} reads")


def report_seed_agreement(experiment: Path, output: Path) -> None:
    def compute_log_pvalues(seed: str) -> dict[str, float]:
        measure_command(build_compare_command(experiment, output, "--method", "bandits", "--seed", seed))
        tested = (row for row in read_tsv(output / "genes.tsv") if row["status"] == "tested")
        return {row["gene_id"]: -math.log10(float(row["pvalue"])) for row in tested}

    first, second = compute_log_pvalues("1"), compute_log_pvalues("2")
    genes = sorted(first.keys() & second.keys())
    coefficient = correlation([first[gene] for gene in genes], [second[gene] for gene in genes])
    print(f"-log10 p correlates at {coefficient:.4f} between seeds")


def main() -> None:
    workspace = Workspace.from_args(create_parser(__doc__).parse_args())
    report_reference_agreement(workspace.get_dataset("bandits_example"), workspace.work_directory / "bandits_example")
    report_seed_agreement(workspace.simulate_experiment("dirichlet6", 1, 2000), workspace.work_directory / "seeds")


if __name__ == "__main__":
    main()
