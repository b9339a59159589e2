"""Measures the wall time, CPU time and peak memory of a process."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

Command = Sequence[str | Path]

USAGE_COLUMNS = ["Seconds", "CPU seconds", "Peak MB"]


@dataclass(frozen=True, order=True)
class ResourceUsage:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def format_cells(self) -> list[str]:
        """Returns one cell for each of `USAGE_COLUMNS`."""
        return [f"{self.seconds:.2f}", f"{self.cpu_seconds:.2f}", f"{self.megabytes:.0f}"]


def measure_command(command: Command, quiet: bool = False) -> ResourceUsage:
    """Runs `command` to completion. Discards stdout, and stderr too if `quiet` is set."""
    # A direct child would inherit this process's peak RSS, so GNU time spawns the command.
    with tempfile.NamedTemporaryFile("r") as usage_file:
        timed: Command = ["time", "-o", usage_file.name, "-f", "%U %S %M", *command]
        start = time.perf_counter()
        subprocess.run(timed, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL if quiet else None)
        seconds = time.perf_counter() - start
        user_seconds, system_seconds, kilobytes = map(float, usage_file.read().split())
    return ResourceUsage(seconds, user_seconds + system_seconds, kilobytes / 1024)


def measure_interleaved(commands: dict[str, Command], rounds: int) -> dict[str, ResourceUsage]:
    """Returns each command's median run. Interleaving exposes all commands to the same background load."""
    runs = [{name: measure_command(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: median_low(run[name] for run in runs) for name in commands}
