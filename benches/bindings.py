"""The overhead of calling from Python and R, relative to the command line, on the macrophage data.

The module must be installed for this interpreter, and the package for Rscript. Interpreter start-up is not timed.
"""

import subprocess
import sys
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from harness import ISODELTA, Workspace, create_parser
from tables import print_markdown
from timing import Command, measure_command

DESIGN = "~ donor + condition"
BASELINE = "Command"
PYTHON_SCRIPT = f"""
import sys, time, pandas as pd
from isodelta import compare
dataset, input_kind, output = sys.argv[1:]
files = dict(samples="samples.tsv", annotation="tx2gene.tsv.gz", counts="counts.tsv.gz", lengths="efflen.tsv.gz")
inputs = {{name: f"{{dataset}}/{{file}}" for name, file in files.items()}}
if input_kind == "frames":
    inputs = {{name: pd.read_table(path, index_col=0) for name, path in inputs.items()}}
start, cpu_start = time.perf_counter(), time.process_time()
compare(**inputs, design="{DESIGN}", output=output or None, quiet=True)
print(time.perf_counter() - start, time.process_time() - cpu_start)
"""
R_SCRIPT = f"""
library(isodelta)
args <- commandArgs(TRUE)
files <- c(samples = "samples.tsv", annotation = "tx2gene.tsv.gz", counts = "counts.tsv.gz", lengths = "efflen.tsv.gz")
inputs <- lapply(files, function(file) file.path(args[1], file))
if (args[2] == "frames") {{
  inputs <- lapply(inputs, read.delim)
  inputs[3:4] <- lapply(inputs[3:4], function(table) as.matrix(data.frame(table, row.names = 1)))
}}
options <- list(design = {DESIGN}, output = if (nzchar(args[3])) args[3], quiet = TRUE)
timing <- system.time(do.call(compare, c(inputs, options)))
cat(timing[["elapsed"]], timing[["user.self"]] + timing[["sys.self"]])
"""


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float


def build_commands(workspace: Workspace) -> dict[str, Command]:
    dataset, output = workspace.get_dataset("macrophage"), workspace.work_directory / "bindings"
    files = {"annotation": "tx2gene", "counts": "counts", "lengths": "efflen"}
    inputs = [f"--{option}={dataset / stem}.tsv.gz" for option, stem in files.items()]
    commands: dict[str, Command] = {
        BASELINE: [ISODELTA, "compare", dataset / "samples.tsv", *inputs, "--design", DESIGN, "-o", output, "-q"]
    }
    interpreters = {"Python": [sys.executable, "-c", PYTHON_SCRIPT], "R": ["Rscript", "-e", R_SCRIPT]}
    for language, interpreter in interpreters.items():
        for input_kind in ("paths", "frames"):
            commands[f"{language}, {input_kind} and a result directory"] = [*interpreter, dataset, input_kind, output]
            commands[f"{language}, {input_kind}"] = [*interpreter, dataset, input_kind, ""]
    return commands


def time_caller(caller: str, command: Command) -> Timing:
    if caller == BASELINE:
        usage = measure_command(command)
        return Timing(usage.seconds, usage.cpu_seconds)
    return Timing(*map(float, subprocess.check_output(command).split()))


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    commands = build_commands(Workspace.from_args(args))
    runs = [{caller: time_caller(caller, command) for caller, command in commands.items()} for _ in range(args.rounds)]

    def format_cells(caller: str, get_time: Callable[[Timing], float]) -> list[str]:
        time, baseline_time = (median(get_time(run[name]) for run in runs) for name in (caller, BASELINE))
        return [f"{time:.2f}", f"{time / baseline_time - 1:+.0%}"]

    def format_row(caller: str) -> list[str]:
        wall_cells = format_cells(caller, lambda timing: timing.seconds)
        return [caller, *wall_cells, *format_cells(caller, lambda timing: timing.cpu_seconds)]

    header = ["Caller", "Seconds", "Against the command", "CPU seconds", "Against the command"]
    print_markdown(header, map(format_row, commands))


if __name__ == "__main__":
    main()
