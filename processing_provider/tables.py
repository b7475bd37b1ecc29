"""Reads one tool's output as another's input."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..wander_plugin.arrays import Array
from ..wander_plugin.errors import WanderError
from ..wander_plugin.labels import as_flags, as_numbers, encode_labels
from ..wander_plugin.table import Table
from ..wander_plugin.tracks.settings import TimeSettings
from ..wander_plugin.tracks.times import read_times
from .outputs import Field, Kind
from .run import Run


def read_table(run: Run, name: str, fields: Sequence[Field], optional: Sequence[Field] = ()) -> Table:
    """The declared fields of a layer parameter, as the core holds them: text as objects, all else as floats."""
    source = run.sources[name]
    present = [*fields, *(field for field in optional if source.has(field.name))]
    read = source.read([field.name for field in present], progress=run.stage(0, 20))
    columns = {field.name: _converted(run, name, field, read.values[field.name]) for field in present}
    missing = {f.name: None if f.kind in (Kind.TEXT, Kind.LABEL) else np.nan for f in optional if f not in present}
    return Table({**columns, **{key: np.full(len(read.feature_ids), null) for key, null in missing.items()}})


def _converted(run: Run, name: str, field: Field, values: Array) -> Array:
    names, codes = encode_labels(values)
    if field.kind in (Kind.TEXT, Kind.LABEL):
        return np.append(names, np.array([None]))[codes]
    if field.kind is Kind.TIME:
        column = read_times(values, run.settings(TimeSettings))[0]
    else:
        column = (as_flags if field.kind is Kind.BOOLEAN else as_numbers)(values)
    if len(unread := np.flatnonzero(np.isnan(column) & (codes >= 0))):
        row = unread[0]
        raise WanderError(f"{name}, row {row + 1}: '{names[codes[row]][:60]}' cannot be read as {field.name}.")
    return column
