"""A floor plan: its rooms, and the room that each fix is in."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from ..arrays import Array, Floats, Ints, offsets_from_counts
from ..errors import Refuse, WanderError
from ..labels import as_numbers, as_text, encode_labels
from ..polygons import Areas, Polygons
from ..progress import Progress, silent
from ..table import Shapes, Table
from ..tracks.tracks import Tracks

OUTSIDE = -1
SEAM_M = 1e-6  # Pieces of a room that miss each other by a rounding error still join.
STACKED_SHARE = 0.25  # Of the smaller of two rooms.


@dataclass(frozen=True)
class Plan:
    """One multipolygon for each room. The same name on another floor, or in another person's home, is another room."""

    rooms: Polygons
    floor: Array  # Text; None for a room that is on every floor.

    @classmethod
    def of(cls, pieces: Polygons, floors: Array | None = None) -> Plan:
        nothing = np.full(len(pieces), None)
        owners = nothing if pieces.person is None else pieces.person
        members: dict[tuple[str | None, ...], list[int]] = {}
        for index, key in enumerate(zip(pieces.names, owners, nothing if floors is None else _floor_names(floors))):
            members.setdefault(key, []).append(index)
        seam = SEAM_M / pieces.space.metres_per_unit(np.zeros(1))[1]
        geometries = np.array([_joined(pieces.geometries[each], seam) for each in members.values()], dtype=object)
        names, person, floor = np.array(list(members), dtype=object).reshape(-1, 3).T
        return cls(Polygons(pieces.space, geometries, names, person), floor)

    def __len__(self) -> int:
        return len(self.rooms)

    def table(self) -> Table:
        rooms = self.rooms
        person = np.full(len(self), None) if rooms.person is None else rooms.person
        columns = {"room": rooms.names, "floor": self.floor, "person": person, "area_m2": np.round(rooms.area_m2, 4)}
        return Table(columns, Areas.of(rooms.geometries))

    def seen_by(self, person: str, floor: str | None) -> Plan:
        """The rooms of this person's home, on this floor."""
        table = self.table()
        rows = zip(table["person"], self.floor)
        chosen = np.flatnonzero(
            [owner in (None, person) and (not floor or level in (None, floor)) for owner, level in rows]
        )
        return Plan(self._only(chosen), self.floor[chosen])

    def walls(self) -> Shapes:
        rings = shapely.get_rings(shapely.get_parts(self.rooms.geometries))
        x, y = shapely.get_coordinates(rings).T
        return Shapes(x, y, offsets_from_counts(shapely.get_num_coordinates(rings)))

    def floors_at(self, room: Ints) -> Array:
        return np.append(self.floor, np.array([None]))[room]

    def locate(self, tracks: Tracks, floors: Array | None = None, progress: Progress = silent) -> Ints:
        """The room that each fix is in or on, or `OUTSIDE`. `floors` has a value for each input row."""
        if floors is None or not any(self.floor):
            self._refuse_stacked_floors()
            return self.rooms.locate_fixes(tracks, progress=progress)
        names, codes = encode_labels(floors)
        room, codes = np.full(len(tracks.time), OUTSIDE), codes[tracks.row]
        for code, floor in enumerate(_floor_names(names)):
            fixes = np.flatnonzero(codes == code)
            here = np.flatnonzero([each in (None, floor) for each in self.floor])
            room[fixes] = np.append(here, OUTSIDE)[self._only(here).locate_fixes(tracks, fixes, progress)]
        return room

    def refuse_misses(self, tracks: Tracks, room: Ints, refuse: Refuse) -> None:
        if not len(room) or (room != OUTSIDE).any():
            return
        if not len(self):
            raise WanderError("ROOMS holds no polygon.")
        unit = "degrees" if tracks.space.geographic else "m"
        fixes = tracks.x.min(), tracks.y.min(), tracks.x.max(), tracks.y.max()
        extents = (
            "x {0:.7g} to {2:.7g}, y {1:.7g} to {3:.7g}".format(*box)
            for box in (fixes, shapely.total_bounds(self.rooms.geometries))
        )
        refuse(
            "No fix lies in any room. In {}, the fixes span {}, and the plan {}. Check that both have the same origin "
            "and unit or the right CRS, and that their floors and people match.".format(unit, *extents)
        )

    def distance_m(self, room: Ints, x: Floats, y: Floats, *, to_wall: bool = False) -> Floats:
        """From each point to the ground that belongs to that room, or to its edge."""
        regions, (centre_x, centre_y), (across, up) = self._regions, self.rooms.centres, self._scales
        east, north = self.rooms.space.wrap(x - centre_x[room]) * across[room], (y - centre_y[room]) * up
        metres: Floats = shapely.distance(regions[int(to_wall)][room], shapely.points(east, north))
        return np.nan_to_num(metres)

    @cached_property
    def overlaps(self) -> tuple[Ints, Ints]:
        """Each pair of a room and a smaller one on its floor that takes ground from it."""
        room, smaller = self._stacked
        together = _compatible(self.floor, room, smaller)
        return room[together], smaller[together]

    @cached_property
    def _stacked(self) -> tuple[Ints, Ints]:
        geometries, rank = self.rooms.geometries, np.argsort(np.argsort(self.rooms.area_m2, kind="stable"))
        room, other = shapely.STRtree(geometries).query(geometries)
        rivals = (rank[other] < rank[room]) & _compatible(self.table()["person"], room, other)
        room, other = room[rivals], other[rivals]
        shared = self._shared(room, other) > 1e-6
        return room[shared], other[shared]

    def _shared(self, room: Ints, smaller: Ints) -> Floats:
        geometries = self.rooms.geometries
        common = shapely.intersection(geometries[room], geometries[smaller])
        share: Floats = shapely.area(common) / shapely.area(geometries[smaller])
        return share

    @cached_property
    def _scales(self) -> tuple[Floats, float]:
        across, up = self.rooms.space.metres_per_unit(self.rooms.centres[1])
        return np.broadcast_to(across, len(self)), up

    @cached_property
    def _regions(self) -> tuple[Array, Array]:
        """Each room without the smaller ones in it, and its edge, in metres from its centre."""
        regions = self.rooms.geometries.copy()
        for room, smaller in zip(*self.overlaps):
            regions[room] = shapely.difference(regions[room], self.rooms.geometries[smaller])
        points, room = shapely.get_coordinates(regions, return_index=True)
        (x, y), (across, up) = self.rooms.centres, self._scales
        metres = np.column_stack(((points[:, 0] - x[room]) * across[room], (points[:, 1] - y[room]) * up))
        regions = shapely.set_coordinates(regions, metres)
        return regions, shapely.boundary(regions)

    def _only(self, chosen: Ints) -> Polygons:
        rooms = self.rooms
        person = None if rooms.person is None else rooms.person[chosen]
        return replace(rooms, geometries=rooms.geometries[chosen], names=rooms.names[chosen], person=person)

    def _refuse_stacked_floors(self) -> None:
        if len(set(self.floor.tolist()) - {None}) < 2:
            return
        room, other = self._stacked
        above = ~_compatible(self.floor, room, other)
        if (self._shared(room[above], other[above]) > STACKED_SHARE).any():
            raise WanderError(
                "ROOMS has floors that lie above one another, but the fixes have no floor. Set FLOOR_FIELD, or filter "
                "ROOMS to one floor."
            )


def _compatible(labels: Array, these: Ints, those: Ints) -> Array:
    """None goes with any label."""
    return np.array([a == b or None in (a, b) for a, b in zip(labels[these], labels[those])], dtype=bool)


def _floor_names(floors: Array) -> Array:
    """`1`, `01` and `1.0` are one floor, and so are `EG` and `eg`."""
    names, codes = encode_labels(floors)
    numbers = as_numbers(names).tolist()
    plain = (as_text(number) or name.strip().upper() for name, number in zip(names, numbers))
    return np.array([*plain, None], dtype=object)[codes]


def _joined(pieces: Array, seam: float) -> shapely.Geometry:
    whole = pieces[0] if len(pieces) == 1 else shapely.union_all(pieces)
    if len(pieces) > 1 and shapely.get_num_geometries(whole) > 1:
        closed = whole.buffer(seam, join_style="mitre").buffer(-seam, join_style="mitre")
        whole = closed if shapely.get_num_geometries(closed) < shapely.get_num_geometries(whole) else whole
    return shapely.multipolygons(shapely.get_parts(shapely.simplify(whole, 0) if len(pieces) > 1 else whole))
