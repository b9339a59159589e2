SEQUENCE_OPTIONS = select_config("transcripts") or select_config("genome", "annotation")
COUNT_OUTPUTS = [
    "results/counts/{sample_directory}/quant.sf",
    "results/counts/{sample_directory}/aux_info/eq_classes.txt.gz",
    "results/counts/{sample_directory}/aux_info/meta_info.json",
]


rule index:
    input:
        list(SEQUENCE_OPTIONS.values()),
    output:
        "results/transcripts.idx",
    log:
        "logs/index.log",
    params:
        arguments=lambda wildcards: format_arguments(SEQUENCE_OPTIONS),
    threads: 8
    resources:
        mem_mb=double_on_retry(8000),
        runtime=double_on_retry(30),
    shell:
        "{PROGRAM:q} index {params.arguments:q} --output {output:q} --threads {threads} >{log:q} 2>&1"


rule count_sample:
    input:
        lambda wildcards: SAMPLES[wildcards.sample_directory]["files"],
        list(REFERENCE.values()),
    output:
        COUNT_OUTPUTS,
    log:
        "logs/count/{sample_directory}.log",
    params:
        arguments=lambda wildcards: [*COUNT_ARGUMENTS, f"--sample={SAMPLES[wildcards.sample_directory]['sample']}"],
    threads: 8
    resources:
        mem_mb=double_on_retry(6000),
        runtime=double_on_retry(60),
    shell:
        "{PROGRAM:q} count {params.arguments:q} --threads {threads} >{log:q} 2>&1"


# All samples are already counted, so this only checks their consistency and writes the sample sheet.
rule count_sheet:
    input:
        config["samples"],
        expand(COUNT_OUTPUTS, sample_directory=SAMPLES),
    output:
        "results/counts/samples.tsv",
    log:
        "logs/count.log",
    params:
        arguments=lambda wildcards: COUNT_ARGUMENTS,
    threads: 2
    resources:
        mem_mb=double_on_retry(6000),
        runtime=double_on_retry(60),
    shell:
        "{PROGRAM:q} count {params.arguments:q} --threads {threads} >{log:q} 2>&1"
