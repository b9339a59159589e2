"""The default method against peers on real counts: null splits, binomial thinning, and replication."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import real_counts
from accuracy import Score, score_program
from harness import DISPLAY_NAMES, Workspace, create_parser
from real_counts import Replicates
from tables import format_markdown, read_significant_ids, read_tsv

# Lower seeds were used during development.
FIRST_SEED = 101
GEUVADIS, CELL_TYPE = "geuvadis_ceu_chr19", "L5_IT_VISp_Hsd11b1_Endou"
NULL_REPLICATES = [
    *(Replicates(GEUVADIS, None, size) for size in (3, 10, 40)),
    Replicates("bottomly", "D2", 3),
    Replicates("tasic_cells", CELL_TYPE, 10),
]
THINNED_REPLICATES = [
    *(Replicates(GEUVADIS, None, size) for size in (3, 10)),
    *(Replicates("bottomly", "D2", size) for size in (3, 5)),
    Replicates("macrophage", "naive", 3),
    Replicates("tasic_cells", CELL_TYPE, 10),
]
THINNED_PROGRAMS = ["pairs", "limma"]
REPLICATION_PROGRAMS = ["pairs", "limma", "dexseq"]
DISCOVERY_TOP_COUNT, VALIDATION_TOP_COUNT = 100, 500

# For each program, the overlap with each of `REPLICATION_PROGRAMS` in the validation set.
Overlaps = dict[str, list[float]]


def list_seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def tabulate_null_calls(workspace: Workspace, split_count: int) -> Iterator[str]:
    def detect_calls(replicates: Replicates, seed: int) -> list[bool]:
        experiment = real_counts.create_null_split(workspace, replicates, seed)
        result = workspace.analyse_experiment("pairs", experiment)
        tables = ("genes.tsv", "transcripts.tsv", "expression.tsv")
        has_calls = [bool(read_significant_ids(result / table)) for table in tables]
        shutil.rmtree(experiment)
        return has_calls

    def count_splits_with_calls(replicates: Replicates) -> list[object]:
        by_table = zip(*(detect_calls(replicates, seed) for seed in list_seeds(split_count)), strict=True)
        return [replicates, *(f"{sum(has_calls)} of {split_count}" for has_calls in by_table)]

    header = ["Split", "Genes", "Transcripts", "Expression"]
    return format_markdown(header, map(count_splits_with_calls, NULL_REPLICATES))


def score_thinned_splits(workspace: Workspace, split_count: int) -> dict[Replicates, dict[str, Score]]:
    def score_programs(replicates: Replicates) -> dict[str, Score]:
        splits = [real_counts.create_thinned_split(workspace, replicates, seed) for seed in list_seeds(split_count)]
        return {program: score_program(workspace, program, splits, "gene") for program in THINNED_PROGRAMS}

    return {replicates: score_programs(replicates) for replicates in THINNED_REPLICATES}


def format_thinned_scores(scores: dict[Replicates, dict[str, Score]]) -> Iterator[str]:
    header = ["Split", *(DISPLAY_NAMES[program] for program in THINNED_PROGRAMS)]
    return format_markdown(header, ([replicates, *row.values()] for replicates, row in scores.items()))


def find_top_genes(workspace: Workspace, program: str, experiment: Path, count: int) -> set[str]:
    rows = read_tsv(workspace.analyse_experiment(program, experiment) / "genes.tsv")
    ranked = sorted((row for row in rows if row["pvalue"] != "NA"), key=lambda row: float(row["pvalue"]))
    return {row["gene_id"] for row in ranked[:count]}


def compute_replication(workspace: Workspace, dataset: str, split_count: int) -> Overlaps:
    """Computes the fraction of the top discovery genes that are also top validation genes, averaged over splits."""
    splits = [real_counts.create_replication_split(workspace, dataset, seed) for seed in list_seeds(split_count)]
    discovered, validated = {}, {}
    for name in REPLICATION_PROGRAMS:
        discovered[name] = [find_top_genes(workspace, name, s.discovery, DISCOVERY_TOP_COUNT) for s in splits]
        validated[name] = [find_top_genes(workspace, name, s.validation, VALIDATION_TOP_COUNT) for s in splits]

    def compute_overlap(program: str, validator: str) -> float:
        pairs = zip(discovered[program], validated[validator], strict=True)
        return mean(len(first & second) / DISCOVERY_TOP_COUNT for first, second in pairs)

    return {program: [compute_overlap(program, validator) for validator in validated] for program in discovered}


def format_replication(overlaps: dict[str, Overlaps]) -> Iterator[str]:
    header = ["Data", "Top genes of", *(f"Judged by {DISPLAY_NAMES[name]}" for name in REPLICATION_PROGRAMS), "Mean"]
    rows = (
        [dataset, DISPLAY_NAMES[program], *(f"{overlap:.0%}" for overlap in [*row, mean(row)])]
        for dataset, programs in overlaps.items()
        for program, row in programs.items()
    )
    return format_markdown(header, rows)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("part", choices=["nulls", "planted", "replication"])
    parser.add_argument("--splits", type=int, default=20)
    args = parser.parse_args()
    workspace = Workspace.from_args(args)
    if args.part == "nulls":
        lines = tabulate_null_calls(workspace, args.splits)
    elif args.part == "planted":
        lines = format_thinned_scores(score_thinned_splits(workspace, args.splits))
    else:
        datasets = ("bottomly", "macrophage")
        lines = format_replication({name: compute_replication(workspace, name, args.splits) for name in datasets})
    for line in lines:
        print(line, flush=True)


if __name__ == "__main__":
    main()
