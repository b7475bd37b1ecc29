"""The fields that a dialog chooses in advance."""

from __future__ import annotations

from collections.abc import Sequence

LIKELY_FIELDS = {
    "TIME_FIELD": ("time", "starttime", "timestamp", "datetime", "timeutc", "utctime", "recordedat", "ts", "t", "date"),
    "PERSON_FIELD": ("person", "personid", "participant", "participantid", "subject", "subjectid", "user", "userid",
                     "uid", "device", "deviceid", "individuallocalidentifier"),
    "EVENT_FIELD": ("event", "room", "place", "sensor", "activity"),
    "SENSOR_FIELD": ("sensor", "sensorid", "scanner"),
    "LABEL_FIELD": ("activity", "label"),
}  # fmt: skip


def likely_fields(names: Sequence[str]) -> dict[str, str]:
    """For each parameter, the field that is likeliest by its name, if any."""
    plain = {"".join(filter(str.isalnum, name.lower())): name for name in names}
    found = {key: [plain[each] for each in likely if each in plain] for key, likely in LIKELY_FIELDS.items()}
    return {key: fields[0] for key, fields in found.items() if fields}
