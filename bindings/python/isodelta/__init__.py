"""Differential transcript usage and gene expression from RNA-seq.

Each function runs the command of its name. Any option of that command is a keyword, with `_` for
`-`: a list repeats an option, `True` sets a flag, and a data frame can replace any table.

>>> results = isodelta.compare(samples, "genes.gtf.gz", design="~ donor + condition")
>>> results.genes.query("padj <= 0.05")
"""

from typing import TYPE_CHECKING

from ._native import Error, __version__

__all__ = ["Error", "Results", "__version__", "compare", "count", "evaluate", "expression", "simulate"]

if TYPE_CHECKING:
    from ._commands import compare, count, evaluate, expression, simulate
    from ._results import Results
else:
    # Imported lazily, because pandas would add half a second to the start of the command line.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'isodelta' has no attribute {name!r}")
        from . import _commands

        return getattr(_commands, name)

    def __dir__() -> list[str]:
        return __all__
