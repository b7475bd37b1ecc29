"""How time grows with ten times the people or days, and on awkward shapes. In-process, so start-up hides nothing."""

import sys

import numpy as np
from harness import HERE, arguments, call, in_process, scratch

from wander.wander_plugin.tracks.cleaning import Fixes, clean_fixes
from wander.wander_plugin.tracks.trips import split_trips
from wander.wander_plugin.wandering.detection import Detection
from wander.wander_plugin.wandering.settings import DetectSettings, Method

sys.path.append(str(HERE.parent / "tools"))
from jobs import every_job

parser = arguments(__doc__)
parser.add_argument("--shapes", action="store_true", help="only the awkward shapes")
options = parser.parse_args()
random = np.random.default_rng(11)


def commuter(scale):
    """One person, 2,000 trips a scale, over 20 routes."""
    trips, share = 2000 * scale, np.linspace(0, 1, 50)
    ends = random.normal(0, 500, (20, 2))[random.integers(20, size=trips)]
    east, north = (np.outer(ends[:, axis], share**power).ravel() for axis, power in ((0, 1), (1, 2)))
    return np.add.outer(np.arange(trips) * 7200, share * 500).ravel(), east, north, None


def crowd(scale):
    """10,000 people a scale, with ten fixes each."""
    step = np.tile(np.arange(10), 10_000 * scale)
    return step * 30.0, step * 40.0, 0.0 * step, np.repeat(np.arange(10_000 * scale), 10)


def long_stay(scale):
    """A stay of up to a week, at a fix a second."""
    time = np.arange(60_480.0 * scale)
    return time, 0 * time, 0 * time, None


def flights(scale):
    """Across the world and back, at 250 m/s."""
    time = np.arange(100_000.0 * scale)
    return time, 2e7 * np.abs(time / 80_000 % 2 - 1) - 1e7, 0 * time, None


def main_job(shape, scale, method):
    time, east, north, person = shape(scale)
    x, y = ((each + random.normal(0, 3, len(time))) / 111_195 for each in (east, north))
    fixes = Fixes(x + 100, y + 1, time + 1.7e9, person)

    def run():
        found = Detection(split_trips(clean_fixes(fixes).tracks), DetectSettings(method))
        return found.scores(lines=True), found.episodes()

    return call(run, options.repeats).seconds


print(f"{'The main job, Python API':<36}{'small':>10}{'ten times':>12}")
for shape in (commuter, crowd, long_stay, flights):
    for method in Method:
        small, large = (main_job(shape, scale, method) for scale in (1, 10))
        print(
            f"{shape.__name__ + ', ' + method.name.lower():<36}{small:8.2f} s{large:10.2f} s{large / small:6.1f}x",
            flush=True,
        )

if not options.shapes:
    run, sizes = in_process(), ((2, 60), (20, 60), (2, 600))
    for size in sizes:
        scratch(str(size)).mkdir()
    print(f"\n{'processing.run':<36}{'2 people, 60 days':>18}{'people':>9}{'days':>9}")
    for jobs in zip(*(every_job(scratch(str(size)), *size) for size in sizes)):
        base, *larger = (call(lambda job=job: run(job.tool, job.parameters), options.repeats).seconds for job in jobs)
        print(f"{jobs[0].name:<36}{base:16.2f} s" + "".join(f"{each / base:8.1f}x" for each in larger), flush=True)
