# Paths are relative to Snakemake's working directory; those in the sheet are relative to the sheet.
samples: samples.tsv
annotation: genes.gtf.gz

# The sheet's input type: reads (FASTQ), alignments (BAM or CRAM), or counts (already quantified).
input: reads

# For reads, set exactly one of these. CRAM input requires the genome.
transcripts: transcripts.fa.gz
# genome: genome.fa.gz
# index: transcripts.idx

# The number of jobs that bandits is split into.
shards: 8

# Any options of `isodelta count` and `isodelta compare`. A list repeats an option.
count: {}
compare:
  method: [bandits, pairs]
  design: ~ condition
