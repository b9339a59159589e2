"""One function for each command."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import pandas as pd

from ._call import File, ResultInput, Table, Value, run_command
from ._frames import PolarsFrame, iter_columns
from ._results import Results, build_results

_SIMULATED_TABLES = {
    "counts": ["samples", "counts", "lengths", "tx2gene", "truth_genes", "truth_transcripts"],
    "reads": ["samples", "tx2gene", "truth_genes", "truth_transcripts"],
    "power": ["power"],
}
_PATH_COLUMNS = ["path", "fastq_1", "fastq_2"]
_TEXT_COLUMNS = ["sample", "condition", "transcript_id", "gene_id", "gene_name", *_PATH_COLUMNS]
# In the order of the library's `Level::ALL`.
_TABLE_BY_LEVEL = {"gene": "genes", "transcript": "transcripts", "expression": "expression"}


def _read_output(directory: File, name: str) -> pd.DataFrame:
    """Reads a table of an output directory, and makes its paths absolute."""
    directory, types = Path(directory).absolute(), dict.fromkeys(_TEXT_COLUMNS, str)
    table = pd.read_table(directory / f"{name}.tsv", dtype=types, keep_default_na=False, na_values=["NA"])
    for column in table.columns.intersection(_PATH_COLUMNS):
        table[column] = table[column].map(lambda path: str(directory / path), na_action="ignore")
    return table


def compare(
    samples: Table, annotation: Table | None = None, *, output: File | None = None, **options: Value
) -> Results:
    """Finds the genes whose isoform usage or expression differs between conditions.

    Args:
        samples: The sample sheet, with `sample` as a column or the index, and the design's columns. Without
            `counts` it also needs `path`, or `fastq_1`. A categorical column's first category is its baseline.
        annotation: A GTF, GFF3 or transcript FASTA file, or a table of transcripts and their genes.
        output: A directory for the tables, `report.html` and `run.json`. By default nothing is written.
        **options: Those of `isodelta compare --help`, such as `design="~ donor + condition"`, `method="bandits"`,
            or `counts` and `lengths`, which are tables of transcripts by samples.

    Raises:
        Error: If an input or an option is invalid.
    """
    return build_results(
        *run_command("compare", {"samples": samples, "annotation": annotation, "output": output, **options})
    )


def expression(samples: Table, counts: Table | None = None, *, output: File | None = None, **options: Value) -> Results:
    """Finds the genes or proteins whose expression differs. The results have only the table `expression`.

    Args:
        samples: The sample sheet, as for `compare`.
        counts: A table of genes by samples. For proteins, give `peptides` instead.
        output: A directory for the table, `report.html` and `run.json`. By default nothing is written.
        **options: Those of `isodelta expression --help`.

    Raises:
        Error: If an input or an option is invalid.
    """
    return build_results(
        *run_command("expression", {"samples": samples, "counts": counts, "output": output, **options})
    )


def count(samples: Table, output: File, **options: Value) -> pd.DataFrame:
    """Counts reads or alignments into classes, and returns the sheet of counted samples that `compare` takes.

    Args:
        samples: The sample sheet, with `fastq_1` and perhaps `fastq_2`, or with `bam`.
        output: The directory for the counts. Samples whose counts are up to date are not counted again.
        **options: Those of `isodelta count --help`, such as `index`, `transcripts` or `annotation`.

    Raises:
        Error: If an input or an option is invalid.
    """
    if options.keys() & {"sample", "list"}:
        raise TypeError("sample and list are for the command. To count some samples, give their rows of the sheet")
    run_command("count", {"samples": samples, "output": output, **options})
    return _read_output(output, "samples")


def simulate(kind: Literal["counts", "reads", "power"], output: File, **options: Value) -> dict[str, pd.DataFrame]:
    """Simulates an experiment with known truth from your own counts.

    Args:
        kind: `"counts"` adds known changes to `counts=`, `"reads"` sequences the directory `experiment=`, and `"power"`
            estimates the recall by replicates, depth and effect size.
        output: The directory for the experiment.
        **options: Those of `isodelta simulate KIND --help`.

    Returns:
        The directory's tables by name: `samples`, `tx2gene`, `truth_genes` and `truth_transcripts`, and for counts
        also `counts` and `lengths`; or else `power`.

    Raises:
        Error: If an input or an option is invalid.
    """
    run_command(f"simulate {kind}", {"output": output, **options})
    return {name: _read_output(output, name) for name in _SIMULATED_TABLES[kind]}


def evaluate(
    experiment: File,
    results: Results | Table | Mapping[str, Results | Table],
    *,
    output: File | None = None,
    **options: Value,
) -> dict[str, pd.DataFrame]:
    """Scores any tool's results against an experiment's truth.

    Args:
        experiment: The directory with `truth_genes.tsv` and `truth_transcripts.tsv`.
        results: What `compare` returned, a result directory, or a table of identifiers and p-values; or several of
            these by name.
        output: A directory for the tables and the plots. By default nothing is written.
        **options: Those of `isodelta evaluate --help`.

    Returns:
        The tables by name: `scores`, `thresholds` and `strata`, and with `validated=` also `validated` and
        `validated_ranks`.

    Raises:
        Error: If an input or an option is invalid.
    """
    inputs: list[ResultInput] = []
    for name, result in (results if isinstance(results, Mapping) else {"result": results}).items():
        if isinstance(result, Results):
            for level_index, (level, attribute) in enumerate(_TABLE_BY_LEVEL.items()):
                if options.get("level") in (None, level) and len(table := getattr(result, attribute)):
                    inputs.append((name, level_index, iter_columns(table)))
        elif isinstance(result, pd.DataFrame | PolarsFrame):
            inputs.append((name, None, iter_columns(result)))
        else:
            inputs.append(f"{name}={os.fspath(result)}")
    _, scores = run_command("evaluate", {"experiment": experiment, "output": output, **options}, inputs)
    return {path.stem: table for path, table in scores.items()}
