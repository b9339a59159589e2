"""Synthetic inputs of any size in each format, for `inputs.py`. Each writer returns the arguments that load them."""

import gzip
import importlib
import struct
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, product
from pathlib import Path

SAMPLES = ["a1", "a2", "b1"]
ANNOTATION_OPTION = ["--annotation", "map.tsv"]
ISOFORMS_PER_GENE = 4

Writer = Callable[[Path, int], list[str]]


def write_lines(path: Path, *sections: Iterable[str]) -> None:
    """Streams the lines, so that this process's peak RSS stays below that of the processes it measures."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(path, "wt", compresslevel=1) if path.suffix == ".gz" else path.open("w") as file:
        file.writelines(f"{line}\n" for line in chain(*sections))


def format_transcript_id(transcript: int) -> str:
    return f"ENST{transcript:011}.1"


def format_gene_id(transcript: int) -> str:
    return f"ENSG{transcript // ISOFORMS_PER_GENE:011}"


def compute_count(sample: int, row: int) -> int:
    return (row * 7919 + sample * 31) % 1009 // 8


def get_class_members(row: int) -> range:
    """Equivalence class `row` contains transcript `row` and the later transcripts of its gene."""
    return range(row, (row // ISOFORMS_PER_GENE + 1) * ISOFORMS_PER_GENE)


def format_wide_table(id_header: str, size: int, format_id: Callable[[int], str]) -> Iterator[str]:
    yield "\t".join([id_header, *SAMPLES])
    for row in range(size):
        yield f"{format_id(row)}\t{compute_count(0, row)}\t{compute_count(1, row)}\t{compute_count(2, row)}"


def write_common_files(directory: Path, size: int) -> None:
    """Writes the sample sheet, the gene map and a count table."""
    write_lines(directory / "samples.csv", ["sample,condition,path"], (f"{s},{s[0]},{s}" for s in SAMPLES))
    gene_map = (f"{format_transcript_id(row)}\t{format_gene_id(row)}" for row in range(size))
    write_lines(directory / "map.tsv", ["transcript_id\tgene_id"], gene_map)
    write_lines(directory / "counts.tsv", format_wide_table("tx", size, format_transcript_id))


def create_per_sample_writer(file_name: str, header: str, row_template: str) -> Writer:
    """`row_template` may use the fields `transcript`, `gene` and `count`."""

    def write_tables(directory: Path, size: int) -> list[str]:
        for sample, name in enumerate(SAMPLES):
            rows = (
                row_template.format(
                    transcript=format_transcript_id(row), gene=format_gene_id(row), count=compute_count(sample, row)
                )
                for row in range(size)
            )
            write_lines(directory / name / file_name, [header], rows)
        return ANNOTATION_OPTION

    return write_tables


write_salmon_estimates = create_per_sample_writer(
    "quant.sf", "Name\tLength\tEffectiveLength\tTPM\tNumReads", "{transcript}\t1500\t1321.500\t2.345678\t{count}.000"
)


def write_salmon_classes(directory: Path, size: int) -> list[str]:
    def format_class(sample: int, row: int) -> str:
        members = get_class_members(row)
        return "\t".join(map(str, [len(members), *members, compute_count(sample, row)]))

    for sample, name in enumerate(SAMPLES):
        transcripts, classes = map(format_transcript_id, range(size)), (format_class(sample, r) for r in range(size))
        write_lines(directory / name / "aux_info/eq_classes.txt.gz", [str(size)] * 2, transcripts, classes)
    return write_salmon_estimates(directory, size)


def write_salmon_bootstraps(directory: Path, size: int) -> list[str]:
    for sample, name in enumerate(SAMPLES):
        bootstrap_directory = directory / name / "aux_info/bootstrap"
        write_lines(bootstrap_directory / "names.tsv", ["\t".join(map(format_transcript_id, range(size)))])
        with gzip.open(bootstrap_directory / "bootstraps.gz", "wb", compresslevel=1) as file:
            values = b"".join(struct.pack("<d", compute_count(sample, row)) for row in range(1009)) * (size // 1009 + 2)
            file.writelines(values[8 * offset : 8 * (offset + size)] for offset in range(10))
    return write_salmon_estimates(directory, size)


def write_matrix_market(directory: Path, size: int) -> list[str]:
    header = ["%%MatrixMarket matrix coordinate real general", f"{len(SAMPLES)} {size} {len(SAMPLES) * size}"]
    cells = product(range(len(SAMPLES)), range(size))
    write_lines(directory / "x.mtx", header, (f"{s + 1} {row + 1} {compute_count(s, row)}" for s, row in cells))
    write_lines(directory / "x.barcodes.txt", SAMPLES)
    write_lines(directory / "x.genes.txt", map(format_transcript_id, range(size)))
    return [*ANNOTATION_OPTION, "--counts", "x.mtx"]


def write_bus(directory: Path, size: int) -> list[str]:
    write_lines(directory / "transcripts.txt", map(format_transcript_id, range(size)))
    classes = (f"{row}\t{','.join(map(str, get_class_members(row)))}" for row in range(size))
    write_lines(directory / "matrix.ec", classes)
    write_lines(directory / "matrix.cells", SAMPLES)
    write_lines(directory / "matrix.barcodes", "ACG")
    with (directory / "output.bus").open("wb") as file:
        file.write(struct.pack("<4s4I", b"BUS\0", 1, 16, 1, 0))
        for sample, row in product(range(len(SAMPLES)), range(size)):
            file.write(struct.pack("<2Q4I", sample, 0, row, compute_count(sample, row), 0, 0))
    return [*ANNOTATION_OPTION, "--counts", "output.bus", "--method", "empires"]


def write_class_table(directory: Path, size: int) -> list[str]:
    def format_members(row: int) -> str:
        return ",".join(map(format_transcript_id, get_class_members(row)))

    write_lines(directory / "classes.tsv", format_wide_table("transcripts", size, format_members))
    return [*ANNOTATION_OPTION, "--counts", "classes.tsv", "--method", "empires"]


def write_long_table(directory: Path, size: int) -> list[str]:
    cells = product(range(len(SAMPLES)), range(size))
    rows = (f"{format_transcript_id(row)}\t{SAMPLES[sample]}\t{compute_count(sample, row)}" for sample, row in cells)
    write_lines(directory / "linear.tsv", ["feature_id\tgroup_id\tcount"], rows)
    return [*ANNOTATION_OPTION, "--counts", "linear.tsv"]


def write_parquet(directory: Path, _size: int) -> list[str]:
    # Imported on demand, because no other benchmark needs pyarrow.
    csv, parquet = importlib.import_module("pyarrow.csv"), importlib.import_module("pyarrow.parquet")
    table = csv.read_csv(directory / "counts.tsv", parse_options=csv.ParseOptions(delimiter="\t"))
    parquet.write_table(table, directory / "counts.parquet")
    return [*ANNOTATION_OPTION, "--counts", "counts.parquet"]


def write_workbook(directory: Path, size: int) -> list[str]:
    """Writes `size` / 10 rows, because a worksheet is limited to about a million."""
    relationship = '<Relationships><Relationship Id="r" Type="{}/{}" Target="{}"/></Relationships>'
    namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile(directory / "counts.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("_rels/.rels", relationship.format(namespace, "officeDocument", "xl/workbook.xml"))
        archive.writestr("xl/_rels/workbook.xml.rels", relationship.format(namespace, "worksheet", "sheet.xml"))
        sheet_list = '<sheets><sheet name="a" sheetId="1" r:id="r"/></sheets>'
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{namespace}">{sheet_list}</workbook>')
        with archive.open("xl/sheet.xml", "w") as sheet:
            sheet.write(b"<worksheet><sheetData>")
            for line in format_wide_table("tx", size // 10, format_transcript_id):
                row = "".join(f'<c t="str"><v>{cell}</v></c>' for cell in line.split("\t"))
                sheet.write(f"<row>{row}</row>".encode())
            sheet.write(b"</sheetData></worksheet>")
    return [*ANNOTATION_OPTION, "--counts", "counts.xlsx"]


def create_annotation_writer(file_name: str, format_transcript: Callable[[int], Iterable[str]]) -> Writer:
    def write_annotation(directory: Path, size: int) -> list[str]:
        write_lines(directory / file_name, chain.from_iterable(map(format_transcript, range(size))))
        return ["--annotation", file_name, "--counts", "counts.tsv"]

    return write_annotation


def format_exons(transcript: int, attributes: str) -> Iterator[str]:
    starts = range(900 * transcript + 1, 900 * transcript + 900, 300)
    return (f"1\tx\texon\t{start}\t{start + 99}\t.\t+\t.\t{attributes}" for start in starts)


def format_gtf_records(transcript: int) -> Iterator[str]:
    attributes = f'gene_id "{format_gene_id(transcript)}"; transcript_id "{format_transcript_id(transcript)}";'
    return format_exons(transcript, attributes)


def format_gff3_records(transcript: int) -> list[str]:
    feature_id = f"transcript:{format_transcript_id(transcript)}"
    mrna = f"1\tx\tmRNA\t1\t9\t.\t+\t.\tID={feature_id};Parent=gene:{format_gene_id(transcript)}"
    return [mrna, *format_exons(transcript, f"Parent={feature_id}")]


def format_fasta_record(transcript: int) -> list[str]:
    return [f">{format_transcript_id(transcript)} gene:{format_gene_id(transcript)}", "ACGT" * 15, "TGCA" * 15]


def write_peptides(directory: Path, size: int) -> list[str]:
    write_lines(directory / "peptides.tsv", format_wide_table("protein", size // 4, format_gene_id))
    return ["--peptides", "peptides.tsv"]


WRITERS: dict[str, Writer] = {
    "salmon, estimates": write_salmon_estimates,
    "salmon, classes": write_salmon_classes,
    "salmon, 10 bootstraps": write_salmon_bootstraps,
    "kallisto": create_per_sample_writer(
        "abundance.tsv", "target_id\tlength\teff_length\test_counts\ttpm", "{transcript}\t1500\t1321.5\t{count}\t2.3"
    ),
    "RSEM": create_per_sample_writer(
        "x.isoforms.results",
        "transcript_id\tgene_id\tlength\teffective_length\texpected_count",
        "{transcript}\t{gene}\t1500\t1321.50\t{count}.00",
    ),
    "StringTie": create_per_sample_writer(
        "t_data.ctab", "t_name\tlength\tgene_id\tcov", "{transcript}\t1500\t{gene}\t{count}.000000"
    ),
    "oarfish": create_per_sample_writer("x.quant", "tname\tlen\tnum_reads", "{transcript}\t1500\t{count}"),
    "IsoQuant, a file a sample": create_per_sample_writer(
        "x.transcript_counts.tsv", "feature_id\tcount", "{transcript}\t{count}.00"
    ),
    "IsoQuant, linear": write_long_table,
    "Count table and gene map": lambda _directory, _size: [*ANNOTATION_OPTION, "--counts", "counts.tsv"],
    "Class table": write_class_table,
    "BUS": write_bus,
    "MatrixMarket": write_matrix_market,
    "Parquet": write_parquet,
    "xlsx (a tenth of the rows)": write_workbook,
    "GTF": create_annotation_writer("a.gtf", format_gtf_records),
    "GFF3": create_annotation_writer("a.gff3", format_gff3_records),
    "FASTA": create_annotation_writer("a.fa", format_fasta_record),
    "Peptides (a quarter, with the test)": write_peptides,
}
