"""One row for each person and local day."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Floats, Ints, batches, changes, means_by, offsets_from_counts, ratio
from ..errors import Refuse, WanderError, refuse
from ..labels import encode_labels
from ..progress import Progress, silent
from ..table import Shapes, Table, stack_tables
from ..tracks.days import date_texts
from ..tracks.settings import TripSettings
from ..tracks.tracks import Tracks
from .calendar import Calendar, day_spans
from .settings import MobilitySettings
from .spots import Spots
from .whereabouts import Whereabouts

BATCH_ROWS = 400_000  # Fixes and days together.
MAX_DAYS = 5_000_000
DOUBTFUL_HOME_SHARE = 0.6
HOME_MEASURES = ("home_s", "home_share", "outings", "max_from_home_m", "night_out_s")


@dataclass(frozen=True)
class Mobility:
    days: Table  # `date` is text, and `day` counts from 1970.
    homes: Table
    warnings: list[str]


def daily_mobility(
    tracks: Tracks,
    settings: MobilitySettings = MobilitySettings(),
    staying: TripSettings = TripSettings(),
    homes: Table | None = None,
    episodes: Table | None = None,
    progress: Progress = silent,
    refuse: Refuse = refuse,
) -> Mobility:
    """From whole streams. `homes` has a point and a `person` in each row; `episodes` are the detector's."""
    counts = day_spans(tracks)[1]
    if counts.sum() > MAX_DAYS:
        raise WanderError(
            f"The table would have {counts.sum():,} days; the limit is {MAX_DAYS:,}. Look for wrong dates in "
            "TIME_FIELD, or run fewer people at a time."
        )
    if episodes is not None and len(episodes) and len(tracks) and _tracks_named(tracks, episodes["person"]).max() < 0:
        refuse("EPISODES names none of the people in INPUT. Use the same PERSON_FIELD as in the detection.")
    home_x, home_y = _given_homes(tracks, homes)
    work = tracks.offsets + offsets_from_counts(counts)
    days, found = [], []
    for start, stop in list(batches(work, BATCH_ROWS)) or [(0, 0)]:
        batch = np.arange(start, stop)
        where = Whereabouts(tracks.select(batch), (home_x[batch], home_y[batch]), settings, staying)
        for stage in ("ticks", "stays", "outings", "travel"):  # One at a time, so that Cancel stays quick.
            progress(work[start] / max(work[-1], 1))
            getattr(where, stage)
        days.append(_days(where, episodes))
        found.append(_homes(where))
    mobility = Mobility(stack_tables(days), stack_tables(found), [])
    return replace(mobility, warnings=_warnings(mobility, tracks, homes))


def _days(where: Whereabouts, episodes: Table | None) -> Table:
    calendar, tracks, recorded = where.calendar, where.tracks, where.recorded
    count = len(calendar.day)
    covered_s = where.seconds()[0]
    out_s, night_out_s = where.seconds(where.out)
    visited = where.visited()
    gyration_m, hull_m2 = visited.spread() if count else (covered_s, covered_s)
    measures = {
        "home_s": covered_s - out_s,
        "home_share": ratio(covered_s - out_s, covered_s),
        "outings": np.bincount(calendar.day_of_fix[where.outings[0]], minlength=count),
        "distance_m": calendar.total(tracks.step_m * where.travel),
        "max_from_home_m": _farthest(visited, *(each[calendar.track] for each in where.home)),
        "gyration_m": gyration_m,
        "life_space_m2": hull_m2,
        **_places(where.daily_stays[0], where.settings.place_radius_m),
        "night_out_s": night_out_s,
        **_episodes(calendar, episodes),
    }
    coverage = np.round(ratio(covered_s, calendar.end - calendar.start, 0), 6)
    usable = (coverage >= where.settings.min_coverage) & (coverage > 0)
    with_home = usable & np.isfinite(where.home[0])[calendar.track]
    day_of_fix = replace(calendar, tracks=recorded).day_of_fix
    return Table(
        {
            **tracks.names(calendar.track),
            "day": calendar.day,
            "date": date_texts(calendar.day),
            "start_time": calendar.start,
            "end_time": calendar.end,
            "coverage": coverage,
            "usable": usable,
            "observed_s": np.round(calendar.total(tracks.step_s * where.observed), 3),
            "fixes": np.bincount(day_of_fix, minlength=count),
            "interval_s": _intervals(where, day_of_fix),
            **{
                name: np.where(with_home if name in HOME_MEASURES else usable, np.round(values, 4) + 0.0, np.nan)
                for name, values in measures.items()
            },
        }
    )


def _intervals(where: Whereabouts, day_of_fix: Ints) -> Floats:
    """The usual seconds between fixes on the move, on each day or else on the person's last day with travel.

    Many trackers sample faster on the move, so a figure for the whole day would follow the person, not the tracker.
    """
    recorded, calendar = where.recorded, where.calendar
    steps = np.repeat(where.travel, np.diff(where.ticks.fixes)) & ~recorded.starts
    interval_s = np.exp(means_by(day_of_fix[steps], np.log(recorded.step_s[steps]), len(calendar.day)))
    stated = np.isfinite(interval_s) | changes(calendar.track)
    latest_s = np.round(interval_s[np.flatnonzero(stated)[np.cumsum(stated) - 1]], 3)
    return np.where(np.bincount(day_of_fix, minlength=len(stated)) > 0, latest_s, np.nan)


def _farthest(visited: Spots, home_x: Floats, home_y: Floats) -> Floats:
    farthest_m = np.zeros(visited.groups)
    metres = visited.space.distance_m(visited.x, visited.y, home_x[visited.group], home_y[visited.group])
    np.maximum.at(farthest_m, visited.group, np.nan_to_num(metres))
    return farthest_m


def _places(stays: Spots, radius_m: float) -> dict[str, Array]:
    dwell_s = np.bincount(stays.places(radius_m), stays.weight, len(stays.group))
    places = replace(stays, weight=dwell_s).only(dwell_s > 0)
    share = places.weight / places.sums(places.weight)[places.group]
    return {"places": places.sums(np.ones(len(share))), "place_entropy": places.sums(-share * np.log2(share))}


def _episodes(calendar: Calendar, episodes: Table | None) -> dict[str, Array]:
    """Each counts on the day on which it starts."""
    count = len(calendar.day)
    if episodes is None or not count:
        return {"episodes": np.full(count, np.nan), "wandering_m": np.full(count, np.nan)}
    track, time = _tracks_named(calendar.tracks, episodes["person"]), episodes["start_time"]
    own = np.flatnonzero((track >= 0) & np.isfinite(time))
    day = calendar.day_of(track[own], time[own])
    inside = (time[own] >= calendar.start[day]) & (time[own] < calendar.end[day])
    metres = np.nan_to_num(episodes["length_m"][own])
    return {"episodes": np.bincount(day, inside, count), "wandering_m": np.bincount(day, metres * inside, count)}


def _tracks_named(tracks: Tracks, people: Array) -> Ints:
    """The track of each of these people; -1 where there is none."""
    track_of = {name: track for track, name in enumerate(tracks.names()["person"].tolist())}
    names, codes = encode_labels(people)
    return np.array([*(track_of.get(name, -1) for name in names), -1])[codes]


def _given_homes(tracks: Tracks, homes: Table | None) -> tuple[Floats, Floats]:
    x, y = np.full(len(tracks), np.nan), np.full(len(tracks), np.nan)
    if homes is None or homes.shapes is None or not len(tracks):
        return x, y
    if "person" not in homes.columns:
        if len(homes) != 1:
            raise WanderError(
                f"HOMES has {len(homes)} rows. Give it one, or set HOME_PERSON_FIELD to say whose each is."
            )
        return np.full(len(tracks), homes.shapes.x[0]), np.full(len(tracks), homes.shapes.y[0])
    track = _tracks_named(tracks, homes["person"])
    own = track >= 0
    if not own.any():
        raise WanderError(f"HOMES names none of the people in INPUT, such as '{tracks.people[tracks.person[0]]}'.")
    if (rows := np.bincount(track[own])).max() > 1:
        raise WanderError(f"HOMES has more than one home for '{tracks.people[tracks.person[rows.argmax()]]}'.")
    x[track[own]], y[track[own]] = homes.shapes.x[own], homes.shapes.y[own]
    return x, y


def _homes(where: Whereabouts) -> Table:
    (x, y), has = where.home, np.isfinite(where.home[0])
    columns = {
        **where.tracks.names(),
        "source": np.array(["detected", "given"], dtype=object)[np.isfinite(where.given_home[0]).astype(int)],
        "night_share": where.nights_at_home(),
    }
    return Table({name: values[has] for name, values in columns.items()}, Shapes.points(x[has], y[has]))


def _warnings(mobility: Mobility, tracks: Tracks, homes: Table | None) -> list[str]:
    days, found, warnings = mobility.days, mobility.homes, []
    coverage = days["coverage"][days["fixes"] > 0]
    if 2 * days["usable"].sum() < len(coverage):
        warnings.append(
            f"Only {days['usable'].sum():,} of {len(coverage):,} days with fixes are covered well enough to be "
            f"measured; the median coverage is {np.median(coverage):.0%}. Lower MIN_COVERAGE if the tracker records "
            "only trips, or raise MAX_GAP_S if it samples slowly."
        )
    doubtful = found["person"][found["night_share"] < DOUBTFUL_HOME_SHARE].tolist()
    people = {
        "No home was found for {}: there is no stay.": sorted(set(tracks.names()["person"]) - set(found["person"])),
        "Much of the night is spent away from the home of {}. After a move, run each part by itself.": doubtful,
    }
    if homes is not None:
        people["HOMES has no home for {}, so one was detected."] = found["person"][found["source"] != "given"].tolist()
    for text, names in people.items():
        if names:
            warnings.append(text.format(f"'{names[0]}'" + f" and {len(names) - 1:,} more" * (len(names) > 1)))
    return warnings
