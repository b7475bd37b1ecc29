"""Scores activity models on the GeoLife people in a folder of `<person>.csv.gz` (person, time, lon, lat).

The labels are those of Label trips, from mined places: a rule, mostly on the trips' ends, and nobody's own account.
So everything is also scored with the ends cut off.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from wander.wander_plugin.activities.classification import classify_trips
from wander.wander_plugin.activities.comparison import compare_models, each_model
from wander.wander_plugin.activities.labelling import label_trips, mined_regions
from wander.wander_plugin.activities.learning import examples_of, learn_activities
from wander.wander_plugin.activities.recognition import NO_FIT, recognise
from wander.wander_plugin.activities.settings import LEISURE, WORK, FitSettings, LabelSettings, LearnSettings
from wander.wander_plugin.activities.storage import ModelFile
from wander.wander_plugin.activities.validation import Scores
from wander.wander_plugin.labels import encode_labels
from wander.wander_plugin.tracks.cleaning import Fixes, clean_fixes
from wander.wander_plugin.tracks.space import EARTH
from wander.wander_plugin.tracks.trips import split_trips

DEVELOPMENT = ("002", "003", "068", "078")  # The defaults were chosen on these people.
MAIN = (WORK, LEISURE)
CUT_M = 250
DEFAULTS = LearnSettings()


def read_labelled(folder, people, min_visits):
    """The labelled trips, the activities, and each trip's index among them."""
    columns = [("person", "S8"), ("time", "S19"), ("x", float), ("y", float)]
    paths = [folder / f"{person}.csv.gz" for person in people] if people else sorted(folder.glob("*.csv.gz"))
    rows = np.concatenate([np.loadtxt(path, columns, delimiter=",", skiprows=1) for path in paths])
    time = rows["time"].astype("datetime64[s]").astype(float)
    tracks = clean_fixes(Fixes(rows["x"], rows["y"], time, person=rows["person"], space=EARTH)).tracks
    trips = split_trips(tracks)
    labelled = label_trips(trips, mined_regions(tracks, min_visits))
    names, labels = encode_labels(labelled["activity"])
    bases = dict(zip(*(each.tolist() for each in np.unique(labelled["basis"][labels >= 0], return_counts=True))))
    print(f"{(labels >= 0).sum():,} of {len(trips):,} trips have a label, by {bases}")
    return trips.select(labels >= 0), names, labels[labels >= 0]


def without_ends(trips, labels):
    """Only the fixes that are far from both ends of their trip. Short trips go altogether."""
    fixes = np.arange(len(trips.time))
    far = np.minimum(*(trips.distance_m(fixes, end[trips.track]) for end in (trips.first, trips.last))) > CUT_M
    return trips.keep(far), labels[np.unique(trips.track[far])]


def in_order_of_time(examples):
    """Learn from the first three quarters and test on the last, as in real use."""
    earlier, later = np.split(np.arange(len(examples.labels)), [len(examples.labels) * 3 // 4])
    return examples.take(later).score(examples.take(earlier).learn(DEFAULTS), DEFAULTS)


def with_weights(examples, **weights):
    """Cross-validation with some kinds of evidence switched off."""
    runs = []
    for training, test in examples.splits(DEFAULTS):
        models = training.unweighted(DEFAULTS)
        runs.append(test.score(replace(models, weights=models.weights._replace(**weights)), DEFAULTS))
    return Scores(*np.mean(runs, axis=0))


def report_scores(title, people, score):
    print(f"\n{title}\nperson  activity  trips      F  majority  unknown  finest automata alone")
    rows = []
    for examples in people:
        scores = score(examples)
        for index, activity in enumerate(examples.activities):
            chosen = scores.f_measure, scores.majority_f_measure, scores.unknown_share, scores.automaton_f_measure
            rows.append((examples.person, activity, np.sum(examples.labels == index), *(e[-1, index] for e in chosen)))
    for group, wanted in (("dev", True), ("others", False)):
        for activity in MAIN:
            own = [
                row[2:] for row in rows if row[0].isdigit() and (row[0] in DEVELOPMENT) == wanted and row[1] == activity
            ]
            if own:
                rows.append((group, activity, sum(row[0] for row in own), *np.nanmean(own, axis=0)[1:]))
    for row in rows:
        print("{:8}{:8}{:7}{:7.3f}{:10.3f}{:9.3f}{:9.3f}".format(*row))


def report_confidence(people):
    print("\nconfidence      trips  right")
    stated, right = [], []
    for examples in people:
        for training, test in examples.splits(DEFAULTS):
            verdicts = recognise(training.learn(DEFAULTS), test.encoded, DEFAULTS.fit)
            fitting = verdicts.activity[:, -1] != NO_FIT
            stated.append(verdicts.confidence[fitting, -1])
            right.append((verdicts.activity[:, -1] == test.labels)[fitting])
    stated, right = np.concatenate(stated), np.concatenate(right)
    for low, high in ((0, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1)):
        chosen = (stated > low) & (stated <= high)
        print(f"{low:.2f} to {high:.2f}{chosen.mean():9.0%}{right[chosen].mean():7.3f}")


def report_matrix(trips, names, labels):
    models = learn_activities(trips, names, labels, replace(DEFAULTS, runs=0)).models
    models = [model for model in each_model(models) if model.activity in MAIN]
    similarity = compare_models(models, models).similarity
    print("\nSimilarity")
    for model, row in zip(models, similarity):
        print(f"{model.person} {model.activity:8}", *(f"{value:.2f}" for value in row))
    same_person, same_activity = (np.array([[a[key] == b[key] for b in models] for a in models]) for key in (0, 1))
    print(f"two people, same activity: {similarity[~same_person & same_activity].mean():.3f}")
    print(f"two people, other activity: {similarity[~same_person & ~same_activity].mean():.3f}")
    print(f"one person, other activity: {similarity[same_person & ~same_activity].mean():.3f}")


def report_sets(title, cases, names):
    """Each case is reference trips and test trips, with their labels. The test trips form one set for each activity."""
    print(f"\n{title}\nperson  set       closest model  similarity  commonest label")
    rows = []
    for (reference, reference_labels), (test, test_labels) in cases:
        models = learn_activities(reference, names, reference_labels, replace(DEFAULTS, pooled=True, runs=0)).models
        values = np.full(test.row.max() + 1, None)
        values[test.row] = names[test_labels][test.track]
        table = classify_trips(test, ModelFile(True, models)).set_table(values)
        columns = (table[name] for name in ("person", "trip_set", "closest_model", "similarity", "activity"))
        rows += [row for row in zip(*columns) if row[1] in MAIN]
    for row in rows:
        print("{:8}{:10}{!s:15}{:10.3f}  {}".format(*row))
    by_model, by_label = (sum(row[1] == row[column] for row in rows) for column in (2, 4))
    print(f"right of {len(rows)}: {by_model} by similarity, {by_label} by commonest label")


def each_person(trips, names, labels):
    for index, person in enumerate(trips.people):
        if len(set(labels[own := trips.person == index])) > 1:
            yield examples_of(trips.select(own), names, labels[own], person)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--people", nargs="+")
    parser.add_argument("--min-visits", type=int, default=LabelSettings.min_visits)
    options = parser.parse_args()
    trips, names, labels = read_labelled(options.folder, options.people, options.min_visits)
    whole = list(each_person(trips, names, labels))
    cut_trips, cut_labels = without_ends(trips, labels)
    cut = list(each_person(cut_trips, names, cut_labels))
    forced = replace(DEFAULTS, fit=FitSettings(min_fit=0))
    report_scores("75/25, 10 runs", whole, lambda each: each.cross_validate(DEFAULTS))
    report_scores("75/25, 10 runs, MIN_FIT=0", whole, lambda each: each.cross_validate(forced))
    report_scores(f"75/25, 10 runs, {CUT_M} m cut off both ends", cut, lambda each: each.cross_validate(DEFAULTS))
    report_scores("Automata only", whole, lambda each: with_weights(each, ends=0, terminal_passes=0.4))
    report_scores("Ends only", whole, lambda each: with_weights(each, terminal_passes=0, through_passes=0))
    report_scores("The last quarter in time", whole, in_order_of_time)
    report_confidence(whole)
    report_matrix(trips, names, labels)

    def chosen(mask):
        return trips.select(mask), labels[mask]

    own = [trips.person == trips.people.tolist().index(each.person) for each in whole]
    report_sets("A left-out person against the others, pooled", ((chosen(~mask), chosen(mask)) for mask in own), names)
    late = (np.cumsum(mask) > mask.sum() / 2 for mask in own)
    halves = ((chosen(mask & ~later), chosen(mask & later)) for mask, later in zip(own, late))
    report_sets("A person's later half against the earlier", (h for h in halves if len(set(h[0][1])) > 1), names)


if __name__ == "__main__":
    main()
