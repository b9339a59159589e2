COMPARE_OPTIONS = {"annotation": config["annotation"], "method": "bandits", **config["compare"]}
# These options do not affect MCMC sampling, so changing one reruns only the merge.
MERGE_ONLY_OPTIONS = ("method", "contrast", "contrasts", "export")
SAMPLING_OPTIONS = {name: value for name, value in COMPARE_OPTIONS.items() if name not in MERGE_ONLY_OPTIONS}
HAS_BANDITS = any("bandits" in method.split(",") for method in as_list(COMPARE_OPTIONS["method"]))
# One directory per shard, because file locks are node-local on some cluster file systems.
SHARD_PATTERN = "results/shards/{part}-of-{parts}/posteriors"
SHARDS = expand(SHARD_PATTERN, part=range(1, config["shards"] + 1), parts=config["shards"]) if HAS_BANDITS else []
# Every job loads all samples. See docs/benchmarks/scale.md for the measurements.
MEMORY_MB = 2000 + 12 * SAMPLE_COUNT
CPU_MINUTES = 0.5 * SAMPLE_COUNT


rule shard:
    input:
        SHEET,
        list_input_files(SAMPLING_OPTIONS),
    output:
        SHARD_PATTERN,
    log:
        "logs/shard/{part}-of-{parts}.log",
    params:
        arguments=lambda wildcards: [
            SHEET,
            f"--part={wildcards.part}/{wildcards.parts}",
            *format_arguments(SAMPLING_OPTIONS),
        ],
    threads: 8
    resources:
        mem_mb=double_on_retry(MEMORY_MB),
        # One indivisible cluster of genes can be a third of the CPU time, which caps the speedup at 3.
        runtime=double_on_retry(30 + CPU_MINUTES / 8 / min(config["shards"], 3)),
    shell:
        "{PROGRAM:q} shard {params.arguments:q} --output {output:q} --threads {threads} >{log:q} 2>&1"


rule merge:
    input:
        SHEET,
        SHARDS,
        list_input_files(COMPARE_OPTIONS),
    output:
        expand("results/compare/{name}", name=["report.html", "genes.tsv", "transcripts.tsv", "expression.tsv"]),
    log:
        "logs/compare.log",
    params:
        arguments=lambda wildcards: [SHEET, *format_arguments({**COMPARE_OPTIONS, "shards": SHARDS})],
    threads: 8
    resources:
        mem_mb=double_on_retry(MEMORY_MB),
        runtime=double_on_retry(30 + SAMPLE_COUNT / 20),
    shell:
        "{PROGRAM:q} compare {params.arguments:q} --output results/compare --threads {threads} >{log:q} 2>&1"
