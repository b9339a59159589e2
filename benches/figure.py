"""The benchmark page's figure: each program's recall against its FDR, with one panel per scenario."""

from pathlib import Path
from typing import NamedTuple

from accuracy import Score
from harness import DISPLAY_NAMES
from matplotlib import rc_context
from matplotlib.figure import Figure


class MarkerStyle(NamedTuple):
    colour: str
    shape: str


# The Okabe-Ito palette. Distinct shapes keep the series distinguishable without colour.
MARKER_STYLES = {
    "pairs": MarkerStyle("#0072B2", "o"),
    "bandits": MarkerStyle("#56B4E9", "D"),
    "empires": MarkerStyle("#009E73", "s"),
    "limma": MarkerStyle("#E69F00", "^"),
    "dexseq": MarkerStyle("#D55E00", "v"),
}


def plot_recall(scores: dict[str, dict[str, Score]], path: Path) -> None:
    figure = Figure(figsize=(9, 5.4), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True, squeeze=False).ravel()
    for panel, (scenario, programs) in zip(panels, scores.items(), strict=True):
        panel.axvline(5, color="grey", linestyle=":", linewidth=1)
        for program, score in programs.items():
            colour, shape = MARKER_STYLES[program]
            label = DISPLAY_NAMES[program] if panel is panels[0] else None
            panel.scatter(100 * score.fdr, score.recall, color=colour, marker=shape, s=45, label=label, zorder=2)
        panel.set(title=scenario, ylim=(0, 1))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_xlim(left=0)
    figure.supxlabel("False share of the called genes (%), at a nominal 5%")
    figure.supylabel("Recall")
    figure.legend(loc="outside upper center", ncols=len(MARKER_STYLES), frameon=False)
    # Emit labels as <text> elements, with fixed ids and no timestamp, so that the file is reproducible.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "isodelta"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
