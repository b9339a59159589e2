import json
import os
import subprocess

from snakemake.exceptions import WorkflowError

PROGRAM = config["program"]


def as_list(value):
    return value if isinstance(value, list) else [value]


def format_arguments(options):
    """Converts options to command-line arguments. A list repeats an option, and True sets a flag."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, values in options.items()
        for value in as_list(values)
        if value is not None and value is not False
    ]


def list_input_files(options):
    """Returns the option values that are existing files, so that Snakemake tracks them as inputs."""
    values = [value for values in options.values() for value in as_list(values)]
    return [value for value in values if isinstance(value, str) and os.path.isfile(value)]


def double_on_retry(amount):
    """Doubles a resource request on each attempt, in case the job was killed for exceeding it."""
    return lambda wildcards, attempt: round(amount * 2 ** (attempt - 1))


def select_config(*keys):
    return {key: config[key] for key in keys if key in config}


INDEX = config.get("index", "results/transcripts.idx")
REFERENCE = {"index": INDEX} if config["input"] == "reads" else select_config("annotation", "genome")
COUNT_ARGUMENTS = [config["samples"], "--output=results/counts", *format_arguments({**REFERENCE, **config["count"]})]


def list_samples():
    """Maps output directory names to samples. isodelta parses the sheet, so all of its sheet formats work."""
    process = subprocess.run([PROGRAM, "count", *COUNT_ARGUMENTS, "--list"], capture_output=True, text=True)
    if process.returncode:
        raise WorkflowError(process.stderr)
    return {sample["folder"]: sample for sample in json.loads(process.stdout)}


if config["input"] == "counts":
    SAMPLES, SHEET = {}, config["samples"]
    with open(SHEET, "rb") as sheet:
        SAMPLE_COUNT = len(sheet.read().splitlines())
else:
    SAMPLES, SHEET = list_samples(), "results/counts/samples.tsv"
    SAMPLE_COUNT = len(SAMPLES)

if config["input"] == "reads" and len(REFERENCE_KEYS := select_config("transcripts", "genome", "index")) != 1:
    raise WorkflowError(
        f"`input: reads` requires exactly one of `transcripts`, `genome` and `index`, but got {list(REFERENCE_KEYS)}"
    )
