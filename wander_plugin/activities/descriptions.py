"""Learnt models for people to look at: their scores, their cells and their automata."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from ..table import Table
from ..tracks.space import Space
from ..tracks.tracks import Tracks
from .automaton import Automaton
from .geohash import cell_shapes
from .hierarchy import Models
from .strings import LAST_COARSE_LEVEL
from .validation import Scores


def table_of(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
    return Table(dict(zip(names, np.array(rows, dtype=object).reshape(-1, len(names)).T)))


def trip_lines(trips: Tracks, columns: dict[str, Array]) -> Table:
    spans = trips.spans(trips.first, trips.last)
    return Table({**spans, "length_m": trips.length_m, **columns}, trips.lines(trips.first, trips.last))


def model_name(person: str | None, activity: str) -> str:
    return f"{person}: {activity}" if person else activity


def learner(level: int) -> str:
    return "RPNI" if level <= LAST_COARSE_LEVEL else "Blue*"


def score_table(all_models: Sequence[Models], all_scores: Sequence[Scores]) -> Table:
    rows = []
    for models, scores in zip(all_models, all_scores):
        for index, (activity, hierarchy) in enumerate(zip(models.activities, models.hierarchies)):
            for level in range(models.first_level, models.finest_level + 1):
                sizes = [
                    len(each.automaton) for cell, each in hierarchy.items() if len(cell) + 1 == level and each.subcells
                ]
                figures = (each[level - 1, index] for each in scores)
                rows.append(
                    (
                        models.person,
                        activity,
                        level,
                        models.trips[index],
                        *figures,
                        learner(level),
                        len(sizes),
                        sum(sizes),
                    )
                )
    return table_of(("person", "activity", "level", "trips", *Scores._fields, "learner", "automata", "states"), rows)


def mean_f_measure(all_scores: Sequence[Scores]) -> float:
    """Over people and activities, with all levels."""
    figures = np.concatenate([scores.f_measure[-1] for scores in all_scores])
    return float(np.nanmean(figures)) if np.isfinite(figures).any() else np.nan


def cell_table(all_models: Sequence[Models], space: Space) -> Table:
    """Every visited subcell of a refined cell, coarse ones first, with the activity that has most trips through it."""
    rows = []
    for models in all_models:
        visits = {"": list(models.trips)}
        for index, hierarchy in enumerate(models.hierarchies):
            for cell, model in hierarchy.items():
                for symbol, count in model.subcells.items():
                    visits.setdefault(cell + symbol, [0] * len(models.trips))[index] = count
        first_level = models.first_level
        for cell in sorted(visits, key=lambda name: (len(name), name)):
            if len(cell) >= first_level:
                counts, trips = visits[cell], sum(visits[cell])
                main = models.activities[counts.index(max(counts))]
                shares = max(counts) / trips, trips / sum(visits[cell[:-1]])
                kinds = cell in models.hierarchies[0], len(cell) == models.finest_level
                rows.append((models.person, cell, len(cell), main, trips, *shares, *kinds))
    table = table_of(("person", "cell", "level", "activity", "trips", "share", "coverage", "refined", "finest"), rows)
    return Table(table.columns, cell_shapes(space, table["cell"].tolist()))


def graphviz(all_models: Sequence[Models]) -> str:
    """One graph for each model, with a box for each cell's automaton."""
    lines = []
    for models in all_models:
        first_level = models.first_level
        for activity, hierarchy in zip(models.activities, models.hierarchies):
            name = _quoted(model_name(models.person, activity))
            lines += [f"digraph {name} {{", f"  label={name}; labelloc=t; rankdir=LR; node [shape=circle];"]
            for cell, model in hierarchy.items():
                if model.subcells and len(cell) + 1 >= first_level:
                    lines += _cluster(cell, model.automaton.minimal)
            lines.append("}")
    return "\n".join(lines) + "\n"


def _cluster(cell: str, automaton: Automaton) -> Iterator[str]:
    yield f'  subgraph "cluster_{cell}" {{'
    yield f'    label="{cell or "world"} ({learner(len(cell) + 1)})";'
    yield f'    "{cell}/start" [shape=point]; "{cell}/start" -> "{cell}/0";'
    for state, row in enumerate(automaton.transitions):
        yield f'    "{cell}/{state}" [label={state}{", shape=doublecircle" * automaton.accepting[state]}];'
        for to in sorted(set(row.values())):
            symbols = " ".join(symbol for symbol in row if row[symbol] == to)
            yield f'    "{cell}/{state}" -> "{cell}/{to}" [label="{symbols}"];'
    yield "  }"


def _quoted(text: str) -> str:
    return '"' + " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"') + '"'
