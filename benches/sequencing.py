"""Simulated read pairs of known origin, for the mapper's benchmarks.

This module is independent of `isodelta simulate`, so the benchmark does not inherit the mapper's assumptions.
"""

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from references import ALPHABET, Bases, Reference, mutate_bases

Integers = NDArray[np.int64]

READ_LENGTH = 100
FRAGMENT_MEAN, FRAGMENT_SD = 250, 50
ERROR_RATE = 0.01
PRE_MRNA_FRACTION = 0.1
BATCH_SIZE = 250_000
BINNED_QUALITIES = np.frombuffer(b"F" * 92 + b":" * 5 + b"," * 3, np.uint8)


class ReadPairs(NamedTuple):
    # Each pair's transcript index, offset by the number of transcripts if it is from the pre-mRNA.
    origins: Integers
    mates: list[Bases]


class Library:
    """An unstranded paired-end library, with `PRE_MRNA_FRACTION` of its fragments from unspliced transcripts."""

    def __init__(self, reference: Reference, rng: np.random.Generator) -> None:
        self.rng, transcripts = rng, reference.transcripts
        spliced = [reference.splice_transcript(transcript) for transcript in transcripts]
        self.sequence = np.concatenate(spliced + list(reference.genome.values()))
        mrna_lengths = np.array([bases.size for bases in spliced])
        chromosome_starts = mrna_lengths.sum() + np.cumsum([0, *map(len, reference.genome.values())])
        offsets = dict(zip(reference.genome, chromosome_starts, strict=False))
        pre_mrna_starts = np.array([offsets[t.chromosome] + t.exons[0].start for t in transcripts])
        pre_mrna_lengths = np.array([t.exons[-1].end - t.exons[0].start for t in transcripts])
        self.starts = np.concatenate([np.cumsum(mrna_lengths) - mrna_lengths, pre_mrna_starts])
        self.lengths = np.concatenate([mrna_lengths, pre_mrna_lengths])
        _, self.gene_indices = np.unique([transcript.gene for transcript in transcripts], return_inverse=True)

        gene_count = self.gene_indices.max() + 1
        expression = rng.lognormal(0, 2, gene_count) * (rng.random(gene_count) < 0.6)
        usage = rng.gamma(0.5, size=len(transcripts)) * (rng.random(len(transcripts)) < 0.7)
        usage_totals = np.maximum(np.bincount(self.gene_indices, usage)[self.gene_indices], 1e-300)
        abundances = expression[self.gene_indices] * usage / usage_totals
        mature, unspliced = abundances * mrna_lengths, abundances * (pre_mrna_lengths - mrna_lengths)
        self.probabilities = np.concatenate(
            [(1 - PRE_MRNA_FRACTION) * mature / mature.sum(), PRE_MRNA_FRACTION * unspliced / unspliced.sum()]
        )

    def sample_pairs(self, max_count: int) -> ReadPairs:
        """Uses rejection sampling, so it may return fewer than `max_count` pairs."""
        rng, proposal_count = self.rng, 2 * max_count
        origins = rng.choice(self.probabilities.size, proposal_count, p=self.probabilities)
        lengths = np.maximum(rng.normal(FRAGMENT_MEAN, FRAGMENT_SD, proposal_count).astype(np.int64), READ_LENGTH)
        offsets = (rng.random(proposal_count) * self.lengths[origins]).astype(np.int64)
        accepted = np.flatnonzero(offsets + lengths <= self.lengths[origins])[:max_count]
        starts = self.starts[origins[accepted]] + offsets[accepted]
        windows = np.lib.stride_tricks.sliding_window_view(self.sequence, READ_LENGTH)
        left, right = windows[starts], 3 - windows[starts + lengths[accepted] - READ_LENGTH][:, ::-1]
        is_swapped = rng.random((accepted.size, 1)) < 0.5
        mates = [mutate_bases(np.where(is_swapped, *ends), ERROR_RATE, rng) for ends in [(right, left), (left, right)]]
        return ReadPairs(origins[accepted], mates)

    def format_fastq(self, reads: Bases, first_index: int, mate: int) -> bytes:
        """Uses Illumina-style names and binned qualities, so that decompression costs as much as for real reads."""
        indices = np.arange(first_index, first_index + len(reads))[:, None]
        digits = np.hstack(
            [indices // 10**power % 10 for power in range(8, 3, -1)]
            + [indices * 7919 % 32003 // 10**power % 10 for power in range(5)]
            + [indices // 10**power % 10 for power in range(3, -1, -1)]
        )
        qualities = BINNED_QUALITIES[self.rng.integers(0, BINNED_QUALITIES.size, reads.shape, np.uint8)]

        def repeat_per_read(text: bytes) -> Bases:
            return np.tile(np.frombuffer(text, np.uint8), (len(reads), 1))

        columns = [
            repeat_per_read(b"@A00123:45:HXXXXDSXX:1:"),
            (digits + ord("0")).astype(np.uint8),
            repeat_per_read(b" %d:N:0:ACGTACGT\n" % mate),
            ALPHABET[reads],
            repeat_per_read(b"\n+\n"),
            qualities,
            repeat_per_read(b"\n"),
        ]
        return np.hstack(columns).tobytes()

    def write_fastq(self, stem: Path, pair_count: int) -> Integers:
        """Writes STEM_1.fq.gz and STEM_2.fq.gz, and returns the number of pairs from each origin."""
        counts = np.zeros(self.probabilities.size, np.int64)
        with gzip.open(f"{stem}_1.fq.gz", "wb", 4) as fastq_1, gzip.open(f"{stem}_2.fq.gz", "wb", 4) as fastq_2:
            while (written_count := int(counts.sum())) < pair_count:
                origins, mates = self.sample_pairs(min(BATCH_SIZE, pair_count - written_count))
                counts += np.bincount(origins, minlength=counts.size)
                fastq_1.write(self.format_fastq(mates[0], written_count, 1))
                fastq_2.write(self.format_fastq(mates[1], written_count, 2))
        return counts
