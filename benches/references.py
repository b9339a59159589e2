"""A real and a generated reference genome with annotation, for the mapper's benchmarks."""

import gzip
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Indices into `ALPHABET`, so that the complement of a base is 3 minus the base.
Bases = NDArray[np.uint8]

ALPHABET = np.frombuffer(b"ACGT", np.uint8)
MAX_INTRON_LENGTH = 1000
LINE_LENGTH = 6000
PARALOG_PARENT_COUNT = 3000


class Exon(NamedTuple):
    """A zero-based, half-open interval."""

    start: int
    end: int


@dataclass
class Transcript:
    name: str
    gene: str
    chromosome: str
    strand: str
    exons: list[Exon]


def write_fasta(path: Path, records: Iterable[tuple[str, Bases]]) -> None:
    with path.open("wb") as file:
        file.writelines(b">%s\n%s\n" % (name.encode(), ALPHABET[bases].tobytes()) for name, bases in records)


@dataclass
class Reference:
    transcripts: list[Transcript]
    genome: dict[str, Bases]

    def splice_transcript(self, transcript: Transcript) -> Bases:
        bases = np.concatenate([self.genome[transcript.chromosome][start:end] for start, end in transcript.exons])
        return 3 - bases[::-1] if transcript.strand == "-" else bases

    def write_files(self, directory: Path) -> None:
        write_fasta(directory / "genome.fa", self.genome.items())
        with (directory / "annotation.gtf").open("w") as file:
            for transcript in self.transcripts:
                attributes = f'gene_id "{transcript.gene}"; transcript_id "{transcript.name}";'
                file.writelines(
                    f"{transcript.chromosome}\t.\texon\t{start + 1}\t{end}\t.\t{transcript.strand}\t.\t{attributes}\n"
                    for start, end in transcript.exons
                )
        sequences = ((transcript.name, self.splice_transcript(transcript)) for transcript in self.transcripts)
        write_fasta(directory / "transcripts.fa", sequences)


def read_annotation(path: Path) -> list[Transcript]:
    transcripts: dict[str, Transcript] = {}
    with gzip.open(path, "rt") as lines:
        records = (line.split("\t") for line in lines if "\texon\t" in line)
        for chromosome, _, _, start, end, _, strand, _, attributes in records:
            gene, name = re.findall('"([^"]*)"', attributes)[:2]
            transcript = transcripts.setdefault(name, Transcript(name, gene, chromosome, strand, []))
            transcript.exons.append(Exon(int(start) - 1, int(end)))
    for transcript in transcripts.values():
        transcript.exons.sort()
    return list(transcripts.values())


def read_reference(dataset: Path) -> Reference:
    """Reads chromosome 20 and part of X."""
    encoding = np.zeros(256, np.uint8)
    encoding[ALPHABET] = range(4)
    fasta = gzip.decompress((dataset / "genome.fa.gz").read_bytes())
    genome = {
        header.split()[0].decode(): encoding[np.frombuffer(sequence.upper().replace(b"\n", b""), np.uint8)]
        for header, _, sequence in (record.partition(b"\n") for record in fasta.split(b">")[1:])
    }
    return Reference(read_annotation(dataset / "annotation.gtf.gz"), genome)


def mutate_bases(bases: Bases, substitution_rate: float, rng: np.random.Generator) -> Bases:
    mutated, positions = bases.copy(), rng.integers(0, bases.size, rng.binomial(bases.size, substitution_rate))
    mutated.flat[positions] = (mutated.flat[positions] + rng.integers(1, 4, positions.size)) % 4
    return mutated


def shorten_introns(transcripts: list[Transcript]) -> None:
    """Shifts the exons of one chromosome so that no gap between exons exceeds `MAX_INTRON_LENGTH`."""
    starts, ends = np.array(sorted(exon for transcript in transcripts for exon in transcript.exons)).T
    gaps = starts - np.concatenate([[0], np.maximum.accumulate(ends[:-1])])
    shifts = dict(zip(starts.tolist(), np.cumsum(np.maximum(gaps - MAX_INTRON_LENGTH, 0)).tolist(), strict=True))
    for transcript in transcripts:
        transcript.exons = [Exon(start - shifts[start], end - shifts[start]) for start, end in transcript.exons]


def generate_chromosome(length: int, alu: Bases, line: Bases, rng: np.random.Generator) -> Bases:
    """Returns random sequence that is about 7% Alu-like, 3% LINE-like and 0.5% tandem repeats."""
    bases = rng.integers(0, 4, length, np.uint8)
    for start in rng.integers(0, length - LINE_LENGTH, length // 3000):
        family_quantile = rng.random()
        if family_quantile < 0.7:
            repeat = mutate_bases(alu, rng.uniform(0.04, 0.15), rng)
        elif family_quantile < 0.8:
            repeat = mutate_bases(line[-int(rng.uniform(10, 45) ** 2) :], rng.uniform(0.02, 0.2), rng)
        else:
            repeat = np.resize(rng.integers(0, 4, rng.integers(1, 6), np.uint8), rng.integers(20, 130))
        bases[start : start + repeat.size] = repeat if rng.random() < 0.5 else 3 - repeat[::-1]
    return bases


def insert_paralogs(reference: Reference, rng: np.random.Generator) -> None:
    """Overwrites one transcript in a fifth of the genes with a copy of another, at 0.5% to 15% divergence."""
    targets = list({transcript.gene: transcript for transcript in reference.transcripts}.values())
    parents = rng.choice(len(reference.transcripts), PARALOG_PARENT_COUNT)
    for index in rng.choice(len(targets), len(targets) // 5, replace=False):
        parent = reference.transcripts[parents[int(PARALOG_PARENT_COUNT * rng.random() ** 2)]]
        remaining = mutate_bases(reference.splice_transcript(parent), 0.005 * 30 ** rng.random(), rng)
        for start, end in targets[index].exons:
            segment, remaining = remaining[: end - start], remaining[end - start :]
            reference.genome[targets[index].chromosome][start : start + segment.size] = segment


def generate_reference(dataset: Path, rng: np.random.Generator) -> Reference:
    """Lays the complete human annotation over random sequence with repeats and paralogs."""
    reference, by_chromosome = Reference(read_annotation(dataset / "annotation_all.gtf.gz"), {}), defaultdict(list)
    for transcript in reference.transcripts:
        by_chromosome[transcript.chromosome].append(transcript)
    alu = np.concatenate([rng.integers(0, 4, 280, np.uint8), np.zeros(20, np.uint8)])
    line = rng.integers(0, 4, LINE_LENGTH, np.uint8)
    for chromosome, transcripts in by_chromosome.items():
        shorten_introns(transcripts)
        length = max(transcript.exons[-1].end for transcript in transcripts) + 10_000
        reference.genome[chromosome] = generate_chromosome(length, alu, line, rng)
    insert_paralogs(reference, rng)
    return reference
