"""Corrupt, inconsistent and oversized variants of an experiment's files, for `inputs.py`."""

import gzip
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SHEET, GENE_MAP = Path("samples.tsv"), Path("tx2gene.tsv")

Mutation = Callable[[bytes], bytes]


class InvalidInput(NamedTuple):
    label: str
    path: Path
    mutate: Mutation
    expected_message: str


def create_gzip_bomb(prefix: bytes, repeated: bytes) -> Mutation:
    """The file decompresses to `prefix` and 8 GB of `repeated`."""
    return lambda _: gzip.compress(prefix) + gzip.compress(repeated * ((8 << 20) // len(repeated))) * 1000


def list_invalid_inputs(sample_directory: Path) -> list[InvalidInput]:
    """`sample_directory` and the returned paths are relative to the experiment."""
    quant = sample_directory / "quant.sf"
    classes, metadata = sample_directory / "aux_info/eq_classes.txt.gz", sample_directory / "aux_info/meta_info.json"
    duplicate_row = f"copy\tB\t{sample_directory}\n".encode()
    many_conditions = b"sample,condition\n" + b"".join(b"s%d,c%d\n" % (index, index) for index in range(100_000))
    return [
        InvalidInput("Class file truncated", classes, lambda old: old[:-1000], "truncated"),
        InvalidInput("Class file corrupt", classes, lambda old: old[:-9000] + bytes(100) + old[-8900:], "corrupt"),
        InvalidInput("No classes", classes, lambda _: b"1\n0\nx\n", "has 0 classes"),
        InvalidInput("Totals against metadata", metadata, lambda _: b'{"num_mapped": 1000}', "metadata says"),
        InvalidInput(
            "Another reference", quant, lambda old: old.replace(b"\nENST000004", b"\nXNST000004"), "but not in"
        ),
        InvalidInput("A negative count", quant, lambda old: old[: old.rindex(b"\t")] + b"\t-1\n", "non-negative"),
        InvalidInput("One file twice", SHEET, lambda old: old + duplicate_row, "the same file"),
        InvalidInput(
            "Another annotation", GENE_MAP, lambda old: old.replace(b"ENST", b"FBtr"), "lacks the transcripts"
        ),
        InvalidInput("4 billion names declared", classes, lambda _: b"4000000000\n1\n", "over the limit"),
        InvalidInput("A line of 8 GB", quant, create_gzip_bomb(b"", b"x"), "a line is longer"),
        InvalidInput("8 GB of empty lines", GENE_MAP, create_gzip_bomb(b"", b"\n"), "expands"),
        InvalidInput("8 GB of one row", GENE_MAP, create_gzip_bomb(b"", b"t\tg\n"), "over the limit"),
        InvalidInput("8 GB of one class", classes, create_gzip_bomb(b"1\n1\nx\n", b"1\t0\t1\n"), "declares"),
        InvalidInput("8 GB in a quotation", SHEET, create_gzip_bomb(b'sample,condition\n"', b"a,b\n"), "expands"),
        InvalidInput("8 million columns", SHEET, lambda _: lzma.compress(b"a," * 8_000_000), "over the limit"),
        InvalidInput("100,000 conditions", SHEET, lambda _: many_conditions, "too large"),
    ]
