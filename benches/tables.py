"""Reads and writes the benchmarks' tab-separated files, and formats Markdown tables."""

import csv
import gzip
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

Row = dict[str, str]

NOMINAL_FDR = 0.05


def read_tsv(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def write_tsv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([header, *rows])


def read_sample_metadata(sample_directory: Path) -> dict[str, float]:
    metadata: dict[str, float] = json.loads((sample_directory / "aux_info/meta_info.json").read_text())
    return metadata


def read_gene_map(path: Path) -> dict[str, str]:
    """Maps transcript to gene, from the first two columns of a gzipped table."""
    with gzip.open(path, "rt", newline="") as file:
        return {transcript: gene for transcript, gene, *_ in csv.reader(file, delimiter="\t")}


def read_significant_ids(path: Path) -> set[str]:
    """Returns the first column of the result rows whose `padj` is at most `NOMINAL_FDR`."""
    rows = (row for row in read_tsv(path) if row["padj"] != "NA")
    return {next(iter(row.values())) for row in rows if float(row["padj"]) <= NOMINAL_FDR}


def format_markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Yields lines lazily, so that a slow benchmark prints each row as it completes."""
    yield f"| {' | '.join(header)} |\n|" + "---|" * len(header)
    for row in rows:
        yield f"| {' | '.join(map(str, row))} |"


def print_markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for line in format_markdown(header, rows):
        print(line, flush=True)
