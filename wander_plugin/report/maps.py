"""Small maps of the top episodes. They hold positions on the page only, never coordinates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..arrays import Floats, Ints, changes, owners, runs
from ..indoor.plan import Plan
from ..table import Shapes, Table
from ..tracks.space import Space
from ..trend.series import local_days
from .charts import BLUE, DARK, GREY, KIND_COLOURS, RED, picture
from .markup import Html, aside, section, tag
from .study import Person
from .words import clock_time, distance, long_date, number

MARGIN, INDOOR_MARGIN = 2.0, 1.4  # The map's width, in widths of the episode.
LEAST_REACH_M = 150.0  # From the centre to the edge, on the Earth.
INDOOR_REACH_M = 6.0
PIXELS = 150  # Likewise.
MOST_TRIPS = 60
MOST_ROOM_NAMES = 15


@dataclass(frozen=True)
class _View:
    space: Space
    x: float
    y: float
    reach_m: float

    @classmethod
    def around(cls, space: Space, line: Shapes, *, indoors: bool) -> _View:
        x, y = ((each.min() + each.max()) / 2 for each in (line.x, line.y))
        reach_m = (INDOOR_MARGIN if indoors else MARGIN) * np.abs(cls(space, x, y, 1).positions(line)).max()
        return cls(space, x, y, max(reach_m, INDOOR_REACH_M if indoors else LEAST_REACH_M if space.geographic else 1))

    def positions(self, shapes: Shapes) -> Floats:
        """From -1 to 1 across the map."""
        across, up = self.space.metres_per_unit(np.array(self.y))
        return np.column_stack((self.space.wrap(shapes.x - self.x) * across, (shapes.y - self.y) * up)) / self.reach_m

    def pieces(self, shapes: Shapes | None, most: int | None = None) -> list[Floats]:
        """The parts in sight of the last `most` lines that have any, to the nearest pixel."""
        if shapes is None or not len(shapes.x):
            return []
        points, line = self.positions(shapes), owners(shapes.offsets)
        low, high = np.minimum(points[:-1], points[1:]), np.maximum(points[:-1], points[1:])
        near = (low < 1).all(axis=1) & (high > -1).all(axis=1) & (line[:-1] == line[1:])
        if most is not None and near.any():
            near &= line[1:] >= np.unique(line[1:][near])[-most:][0]
        pieces = []
        for first, last in zip(*runs(near)):
            pixels = np.rint(points[first : last + 2] * PIXELS)
            if len(pixels := pixels[changes(*pixels.T)]) > 1:
                # Cut at the edge, so that the file holds no more of the route than the reader sees.
                inside = shapely.clip_by_rect(shapely.linestrings(pixels / PIXELS), -1, -1, 1, 1)
                pieces += [shapely.get_coordinates(each) for each in shapely.get_parts(inside)]
        return pieces


def maps(person: Person) -> Html:
    settings = person.study.settings
    if not settings.maps or not len(person.episodes):
        return Html()
    figures = [_map(person, episode, trip) for episode, trip in _top(person)[: settings.map_count]]
    return section(
        "The highest-scoring episodes, with each kind shown",
        tag("div", *figures, class_="maps"),
        aside(f"The thick line is the episode, blue the rest of its trip, and grey up to {MOST_TRIPS} earlier trips."),
    )


def _top(person: Person) -> Ints:
    """Each trip's longest episode and the trip's row, from the highest score down, but the best of each kind first."""
    row_of = {trip: row for row, trip in enumerate(person.trips["trip"].tolist())}
    trip = np.array([row_of[each] for each in person.episodes["trip"].tolist()])
    order = np.lexsort((-person.episodes["length_m"], trip, -person.trips["score"][trip]))
    order = order[changes(trip[order])]
    best = np.unique(person.episodes["kind"][order], return_index=True)[1]
    order = np.concatenate((order[np.sort(best)], np.delete(order, best)))
    return np.column_stack((order, trip[order]))


def _map(person: Person, episode_row: int, trip_row: int) -> Html:
    episode, trip = person.episodes.take(np.array([episode_row])), person.trips.take(np.array([trip_row]))
    if episode.shapes is None:
        raise TypeError("A map needs the episodes' lines.")
    view, history = _View.around(person.study.space, episode.shapes, indoors=person.study.indoors), person.history
    if person.study.history is None:
        history = history.take(history["start_time"] < trip["start_time"][0])
    figure = Figure((2.3, 2.3))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-1, 1), ylim=(-1, 1))
    axes.set_axis_off()
    if person.study.plan is not None:
        _draw_plan(axes, view, person.study.plan.seen_by(person.name, episode["floor"][0]))
    for pieces, colour, width, opacity in (
        (view.pieces(history.shapes, MOST_TRIPS), GREY, 0.7, 0.45),
        (view.pieces(trip.shapes), BLUE, 1.1, 1),
        (view.pieces(episode.shapes), KIND_COLOURS.get(episode["kind"][0], RED), 1.8, 0.9),
    ):
        axes.add_collection(LineCollection(pieces, colors=colour, linewidths=width, alpha=opacity, joinstyle="round"))
    bar_m = 10 ** np.floor(np.log10(0.7 * view.reach_m))
    bar_m *= max(step for step in (1, 2, 5) if step * bar_m <= 0.71 * view.reach_m)
    axes.plot([-0.92, -0.92 + bar_m / view.reach_m], [-0.92, -0.92], color=DARK, linewidth=1.5, solid_capstyle="butt")
    label = f"{bar_m:g} m" if bar_m < 1000 else f"{bar_m / 1000:g} km"
    axes.text(-0.91, -0.86, label, fontsize=7.5, bbox={"color": "white", "alpha": 0.8, "pad": 0.5})
    return tag("figure", picture(figure, "Map of the episode over earlier trips"), _caption(episode))


def _draw_plan(axes: Axes, view: _View, plan: Plan) -> None:
    axes.add_collection(LineCollection(view.pieces(plan.walls()), colors=DARK, linewidths=0.9))
    centres = view.positions(Shapes.points(*plan.rooms.centres))
    named = np.flatnonzero(np.abs(centres).max(axis=1) < 0.9)
    for room in named if len(named) <= MOST_ROOM_NAMES else ():
        name = plan.rooms.names[room][:20].replace("$", r"\$")  # Or it would be set as a formula.
        label = axes.text(centres[room, 0], centres[room, 1], name, fontsize=6.5, ha="center", va="center")
        label.set(clip_on=True, bbox={"color": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.5})


def _caption(episode: Table) -> Html:
    day, facts = local_days(episode)[0], {name: values[0] for name, values in episode.columns.items()}
    size = f"{distance(facts['length_m'])} in {number(facts['duration_s'] / 60)} min"
    size += f" ({facts['rooms']})" if facts.get("rooms") else ""
    title = tag("b", f"{facts['kind'].capitalize()}, {long_date(day)}, {clock_time(day)}")
    return tag("figcaption", title, f"{size}: {facts['reason']}" if facts.get("reason") else size)
