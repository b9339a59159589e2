from collections.abc import Iterable, Sequence
from pathlib import Path

from ._frames import InputColumn, OutputColumn

__version__: str

class Error(ValueError): ...

class Call:
    def __init__(
        self,
        command: str,
        keywords: list[tuple[str, list[str]]],
        frames: Sequence[tuple[str, Iterable[InputColumn]]],
        results: Sequence[str | tuple[str, int | None, Iterable[InputColumn]]],
    ) -> None: ...
    def poll_event(self) -> tuple[str | None, tuple[Path, list[OutputColumn]] | None, str | None]: ...
    def cancel(self) -> None: ...

def main(arguments: list[str]) -> int: ...
