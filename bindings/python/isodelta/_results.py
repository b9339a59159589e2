"""The tables of an analysis, laid out as in its result directory."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd


@dataclass(eq=False, repr=False)
class Results:
    """The tables of one comparison, with the rows, columns and numbers that their files have.

    Attributes:
        genes: Each gene's test for a change in its isoform usage. Empty after `expression`, as the next two are.
        transcripts: Each transcript's test for a change in its proportion.
        events: What distinguishes the isoforms of each switch, if the annotation has exons.
        expression: Each gene's test for a change in expression.
        contrasts: The same for each additional contrast, by name.
        methods: The same for each method after the first, by name.
        summary: What the command prints at its end.
    """

    genes: pd.DataFrame = field(default_factory=pd.DataFrame)
    transcripts: pd.DataFrame = field(default_factory=pd.DataFrame)
    events: pd.DataFrame = field(default_factory=pd.DataFrame)
    expression: pd.DataFrame = field(default_factory=pd.DataFrame)
    contrasts: dict[str, "Results"] = field(default_factory=dict)
    methods: dict[str, "Results"] = field(default_factory=dict)
    summary: str = ""

    def __repr__(self) -> str:
        return self.summary.rstrip() or f"<Results of {len(self.expression)} genes>"


def build_results(summary: str, tables: dict[Path, pd.DataFrame]) -> Results:
    """Stores a table such as `contrasts/B-vs-A/genes.tsv` at `.contrasts["B-vs-A"].genes`."""
    root = Results(summary=summary)
    for path, table in tables.items():
        node, components = root, path.parent.parts
        for kind, name in zip(components[::2], components[1::2], strict=True):
            node = getattr(node, kind).setdefault(name, Results())
        setattr(node, path.stem, table)
    return root
