"""The parameters that the report shares with Score trend and Daily mobility."""

from __future__ import annotations

from ..wander_plugin.mobility.settings import MobilitySettings
from ..wander_plugin.trend.settings import TrendSettings
from .parameters import POINTS, POLYGONS, Parameter, field, layer, setting


def verdict_parameters() -> list[Parameter]:
    return [
        setting(
            TrendSettings,
            "confidence",
            "Confidence (share)",
            "How sure a rise or fall must be, and the width of the intervals. Raise it when you screen many people or "
            "many measures: at 0.95, up to one unchanged person in twenty seems to change.",
            minimum=0.5,
            maximum=0.9999,
        ),
        setting(
            TrendSettings,
            "min_weeks",
            "Fewest weeks for a verdict",
            "With values in fewer calendar weeks, the verdict is too_few. Raise it to wait for a longer record.",
            minimum=4,
        ),
        setting(
            TrendSettings,
            "min_values",
            "Fewest trips or days for a verdict",
            "With fewer values, the verdict is too_few. Raise it to wait for a fuller record.",
            minimum=10,
        ),
    ]


def mobility_parameters(*, advanced: bool = True) -> list[Parameter]:
    return [
        layer(
            "HOMES",
            "Homes",
            "A point or polygon for each person's home, in any CRS. Leave empty to take the place where most of the "
            "night is spent.",
            POINTS,
            POLYGONS,
            optional=True,
            advanced=advanced,
        ),
        field(
            "HOME_PERSON_FIELD",
            "Person field of the homes",
            "Whose home it is. Not needed if the field is called person or as in the fixes, or if all share one home.",
            of="HOMES",
            advanced=True,
        ),
        setting(
            MobilitySettings,
            "min_coverage",
            "Least coverage of a day (share)",
            "A day on which the whereabouts are known for less than this has NULL measures. Lower it for a tracker "
            "that is worn only on trips; the measures then describe only what was seen.",
            maximum=1,
            advanced=advanced,
        ),
        setting(
            MobilitySettings,
            "home_radius_m",
            "Radius of home (m)",
            "Within this distance of home a person is at home. Raise it for large grounds or a noisy tracker.",
            minimum=0.1,
        ),
        setting(
            MobilitySettings,
            "place_radius_m",
            "Radius of a place (m)",
            "Stays this close together on one day are one place. Lower it to tell neighbouring shops apart.",
            minimum=0.1,
        ),
        *(
            setting(
                MobilitySettings,
                f"night_{end}_h",
                f"Night {end}s (hour)",
                "On the local clock, for time out at night and for finding home. Change it for unusual sleeping hours.",
                maximum=24,
            )
            for end in ("start", "end")
        ),
        setting(
            MobilitySettings,
            "max_gap_s",
            "Longest gap that counts as seen (s)",
            "A longer time between fixes in different places is not covered and adds no distance. Keep it above the "
            "tracker's usual interval.",
            minimum=1,
        ),
        setting(
            MobilitySettings,
            "max_silence_s",
            "Longest silence at one spot (s)",
            "A silence that begins and ends at one spot counts as staying there, up to this long. Lower it if the "
            "tracker never pauses by itself.",
        ),
        setting(
            MobilitySettings,
            "max_home_silence_s",
            "Longest silence at home by day (s)",
            "Of a longer silence at home only the night is covered, since the person may have gone out with the "
            "tracker off. Raise it for a tracker that is always on and sleeps while at rest.",
        ),
    ]
