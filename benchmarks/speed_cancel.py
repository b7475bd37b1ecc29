"""The longest time that each tool goes without looking whether it was cancelled. It should stay under a second."""

import sys
import time
import traceback
from itertools import islice
from pathlib import Path

from harness import HERE, arguments, in_process, scratch
from qgis.core import QgsProcessingFeedback

sys.path.append(str(HERE.parent / "tools"))
from jobs import every_job

parser = arguments(__doc__)
parser.add_argument("--over", type=float, default=1, help="say where each gap of more seconds than this lies")
options = parser.parse_args()
run = in_process()


def spelled(places):
    return " < ".join(f"{Path(file).stem}:{line}" for file, line in places)


class Watch(QgsProcessingFeedback):
    """Counts CPU time, so that other programs do not lengthen the gaps."""

    def __init__(self):
        super().__init__()
        self.gaps, self.since, self.place = [(0, "")], time.thread_time(), [("start", 0)]

    def isCanceled(self):
        frames = traceback.walk_stack(sys._getframe(2))
        places = [(frame.f_code.co_filename, line) for frame, line in islice(frames, 12)]
        self.note([place for place in places if not place[0].endswith("progress.py")][:4])
        return False

    def note(self, place):
        if (gap := time.thread_time() - self.since) > 0.01:
            self.gaps.append((gap, f"from {spelled(self.place)} to {spelled(place)}"))
        self.since, self.place = time.thread_time(), place


for job in every_job(scratch(""), 3, 300, options.layer):
    run(job.tool, job.parameters, feedback=(watch := Watch()))
    watch.note([("end", 0)])
    if job.tool.startswith("wander:"):
        print(f"{job.name:<36}{max(watch.gaps)[0]:6.2f} s", flush=True)
        long = (gap for gap in sorted(watch.gaps, reverse=True)[:6] if gap[0] > options.over)
        print("".join(f"    {seconds:.2f} s {where}\n" for seconds, where in long), end="")
