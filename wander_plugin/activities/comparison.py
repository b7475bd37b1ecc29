"""Every model against every other: the table and the heat map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..errors import WanderError
from ..progress import Progress, part, silent
from ..table import Table
from .descriptions import model_name, table_of
from .hierarchy import Hierarchy, Models
from .settings import CompareSettings
from .similarity import Comparer, Local, blend, global_similarity
from .storage import ModelFile

MAX_PAIRS = 40_000
PAIR = ("person", "activity", "other_person", "other_activity")
FIGURES = ("language", "structure", "similarity")
PALE, DEEP = np.array((255, 255, 255)), np.array((0, 70, 125))
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>Similarity of activity models</title>
<style>body {{font-family: sans-serif}} td, th {{padding: 6px; font-size: 13px}} td {{text-align: center}}</style>
</head><body><h1>Similarity of activity models</h1>
<p>From 0 (white, nothing in common) to 1 (dark, the same). Language counts for {gamma:.0%} and structure for the rest.
The row's model supplies the test strings, so the table need not be symmetric.</p>
<table cellspacing="1">
{rows}
</table></body></html>
"""


class Model(NamedTuple):
    person: str | None
    activity: str
    hierarchy: Hierarchy


def each_model(all_models: Sequence[Models]) -> list[Model]:
    """By activity, so that like models form blocks."""
    models = [Model(each.person, *pair) for each in all_models for pair in zip(each.activities, each.hierarchies)]
    return sorted(models, key=lambda model: model.activity.casefold())


@dataclass(frozen=True)
class Comparison:
    rows: Sequence[Model]
    columns: Sequence[Model]
    gamma: float
    cells: Sequence[list[Local]]  # For each pair, row by row.
    figures: Floats  # By row, column and FIGURES.

    @property
    def similarity(self) -> Floats:
        return self.figures[:, :, -1]

    def table(self) -> Table:
        rows = [(*pair, *figures) for pair, figures in zip(self._pairs(), self.figures.reshape(-1, len(FIGURES)))]
        return table_of((*PAIR, *FIGURES), rows)

    def cell_table(self) -> Table:
        rows = [
            (*pair, *each, blend(each.language, each.structure, self.gamma))
            for pair, cells in zip(self._pairs(), self.cells)
            for each in cells
        ]
        return table_of((*PAIR, "cell", "weight", *FIGURES), rows)

    def mean(self, *, same_activity: bool) -> float:
        """Over the pairs that have the same activity, or not. A model beside itself does not count."""
        chosen = [
            [a is not b and (a.activity.casefold() == b.activity.casefold()) == same_activity for b in self.columns]
            for a in self.rows
        ]
        return float(self.similarity[np.array(chosen)].mean()) if np.any(chosen) else np.nan

    def heat_map(self) -> str:
        def heading(model: Model) -> str:
            return f"<th>{escape(model_name(model.person, model.activity))}</th>"

        def square(value: float) -> str:
            colour = bytes(np.rint(PALE + value * (DEEP - PALE)).astype(np.uint8)).hex()
            return f'<td style="background: #{colour}; color: {"#fff" if value > 0.6 else "#000"}">{value:.2f}</td>'

        lines = ["<th></th>" + "".join(map(heading, self.columns))]
        lines += [heading(model) + "".join(map(square, row)) for model, row in zip(self.rows, self.similarity)]
        return PAGE.format(gamma=self.gamma, rows="\n".join(f"<tr>{line}</tr>" for line in lines))

    def _pairs(self) -> list[tuple[str | None, ...]]:
        return [(a.person, a.activity, b.person, b.activity) for a in self.rows for b in self.columns]


def compare_files(
    file: ModelFile, other: ModelFile | None, settings: CompareSettings, progress: Progress = silent
) -> Comparison:
    rows = each_model(file.models)
    if other is None:
        return compare_models(rows, rows, settings, progress)
    file.require_same_ground(other.geographic, "OTHER_MODELS")
    return compare_models(rows, each_model(other.models), settings, progress)


def compare_models(
    rows: Sequence[Model],
    columns: Sequence[Model],
    settings: CompareSettings = CompareSettings(),
    progress: Progress = silent,
) -> Comparison:
    if (pairs := len(rows) * len(columns)) > MAX_PAIRS:
        raise WanderError(
            f"{len(rows):,} models against {len(columns):,} make {pairs:,} pairs, and the limit is {MAX_PAIRS:,}. "
            "Compare fewer people, or compare them with pooled models."
        )
    comparer = Comparer(settings.extra_states)
    cells: list[list[Local]] = []
    for row in rows:
        for column in columns:
            stage = part(progress, len(cells) / pairs, (len(cells) + 1) / pairs)
            cells.append(list(comparer.locals(row.hierarchy, column.hierarchy, stage)))
    figures = np.array([global_similarity(each, settings.gamma) for each in cells])
    return Comparison(rows, columns, settings.gamma, cells, figures.reshape(len(rows), len(columns), len(FIGURES)))
