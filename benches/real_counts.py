"""Experiments derived from real count tables: null splits, thinned splits, and discovery/validation splits."""

import csv
import gzip
import shutil
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import Workspace
from numpy.typing import NDArray
from tables import Row, read_gene_map, read_tsv, write_tsv

Counts = NDArray[np.float64]

MIN_MEAN_COUNT = 5
DTU_FRACTION, DE_FRACTION = 0.15, 0.1


class Groups(NamedTuple):
    """The sample sheet rows of conditions A and B."""

    a: list[Row]
    b: list[Row]


class CountTable(NamedTuple):
    transcripts: list[str]
    samples: list[str]
    counts: Counts


class ReplicationSplit(NamedTuple):
    discovery: Path
    validation: Path


@dataclass(frozen=True)
class Replicates:
    """Samples of one condition, so that every random split is a null comparison."""

    dataset: str
    condition: str | None
    group_size: int

    def __str__(self) -> str:
        return f"{self.dataset.partition('_')[0]}, {self.group_size} v {self.group_size}"

    def sample_groups(self, workspace: Workspace, rng: np.random.Generator) -> Groups:
        """Draws two random groups, stratified by `batch` if the sheet has that column."""
        rows = read_tsv(workspace.get_dataset(self.dataset) / "samples.tsv")
        samples = [row for row in rows if self.condition in (None, row["condition"])]
        selected = [samples[index] for index in rng.permutation(len(samples))[: 2 * self.group_size]]
        selected.sort(key=lambda row: row.get("batch", ""))
        return Groups(selected[0::2], selected[1::2])


@cache
def read_count_table(dataset: Path) -> CountTable:
    with gzip.open(dataset / "counts.tsv.gz", "rt", newline="") as lines:
        header, *rows = csv.reader(lines, delimiter="\t")
    return CountTable([row[0] for row in rows], header[1:], np.array([row[1:] for row in rows], dtype=float))


def select_columns(dataset: Path, groups: Groups) -> Counts:
    table = read_count_table(dataset)
    return table.counts[:, [table.samples.index(row["sample"]) for row in groups.a + groups.b]]


def write_experiment(directory: Path, dataset: Path, groups: Groups, counts: Counts, is_paired: bool = False) -> None:
    """Writes the files that both isodelta and the peer runner read. samples.tsv is last, and marks completion."""
    directory.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(dataset / "tx2gene.tsv.gz", directory / "tx2gene.tsv.gz")
    samples = [row | {"condition": label} for label, group in zip("AB", groups, strict=True) for row in group]
    rows = zip(read_count_table(dataset).transcripts, counts.tolist(), strict=True)
    header = ["transcript", *(sample["sample"] for sample in samples)]
    write_tsv(directory / "counts.tsv", header, ([transcript, *values] for transcript, values in rows))
    columns = ["sample", "condition", "donor"] if is_paired else ["sample", "condition"]
    write_tsv(directory / "samples.tsv", columns, ([sample[column] for column in columns] for sample in samples))


def create_null_split(workspace: Workspace, replicates: Replicates, seed: int) -> Path:
    directory = workspace.work_directory / f"null-{replicates.dataset}{replicates.group_size}-{seed}"
    if not (directory / "samples.tsv").exists():
        dataset = workspace.get_dataset(replicates.dataset)
        groups = replicates.sample_groups(workspace, np.random.default_rng([seed, 0]))
        write_experiment(directory, dataset, groups, select_columns(dataset, groups))
    return directory


def create_thinned_split(workspace: Workspace, replicates: Replicates, seed: int) -> Path:
    """Adds known effects to a null split by binomial thinning of one group.

    Among genes with two isoforms above `MIN_MEAN_COUNT`, `DTU_FRACTION` have one of those isoforms thinned.
    `DE_FRACTION` of all genes have every isoform thinned equally, which changes expression but not usage.
    """
    dataset, group_size = workspace.get_dataset(replicates.dataset), replicates.group_size
    directory = workspace.work_directory / f"thinned-{replicates.dataset}{group_size}-{seed}"
    if (directory / "samples.tsv").exists():
        return directory
    rng = np.random.default_rng([seed, 1])
    groups = replicates.sample_groups(workspace, rng)
    counts = select_columns(dataset, groups).round()
    gene_map, rows_by_gene = read_gene_map(dataset / "tx2gene.tsv.gz"), defaultdict(list)
    for row, transcript in enumerate(read_count_table(dataset).transcripts):
        rows_by_gene[gene_map.get(transcript, transcript)].append(row)

    keep_probabilities, means, truth = np.ones_like(counts), counts.mean(axis=1), []

    def thin_rows(rows: list[int]) -> float:
        """Returns the log2 fold change of B over A."""
        group, magnitude = int(rng.integers(2)), 0.5 + rng.exponential(1.0)
        keep_probabilities[rows, group * group_size : (group + 1) * group_size] *= 2.0**-magnitude
        return magnitude * (1 - 2 * group)

    for gene, rows in rows_by_gene.items():
        expressed = [row for row in rows if means[row] >= MIN_MEAN_COUNT]
        has_dtu = len(expressed) > 1 and rng.random() < DTU_FRACTION
        if has_dtu:
            thin_rows([int(rng.choice(expressed))])
        log2fc = thin_rows(rows) if rng.random() < DE_FRACTION else 0
        truth.append([gene, int(means[rows].sum()), int(has_dtu), log2fc])
    directory.mkdir(parents=True, exist_ok=True)
    write_tsv(directory / "truth_genes.tsv", ["gene_id", "reads", "dtu", "log2fc"], truth)
    write_experiment(directory, dataset, groups, rng.binomial(counts.astype(int), keep_probabilities).astype(float))
    return directory


def create_replication_split(workspace: Workspace, dataset_name: str, seed: int) -> ReplicationSplit:
    """The discovery set has three mice of each strain, or three donors; the validation set has the rest."""
    split = ReplicationSplit(*(workspace.work_directory / f"{s}-{dataset_name}-{seed}" for s in ("first", "second")))
    if (split.validation / "samples.tsv").exists():
        return split
    dataset = workspace.get_dataset(dataset_name)
    rng, samples = np.random.default_rng([seed, 2]), read_tsv(dataset / "samples.tsv")
    is_paired = "donor" in samples[0]
    conditions = ["naive", "IFNg"] if is_paired else ["B6", "D2"]
    a, b = ([row for row in samples if row["condition"] == condition] for condition in conditions)
    order_a = rng.permutation(len(a))
    order_b = order_a if is_paired else rng.permutation(len(b))
    a, b = [a[index] for index in order_a], [b[index] for index in order_b]
    for directory, groups in zip(split, [Groups(a[:3], b[:3]), Groups(a[3:], b[3:])], strict=True):
        write_experiment(directory, dataset, groups, select_columns(dataset, groups), is_paired)
    return split
