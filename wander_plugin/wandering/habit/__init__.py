"""The default detector: detours, lapping, pacing and random movement, against the person's own habits."""
