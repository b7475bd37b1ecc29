"""Whether a person's scores, or any daily measure, change over time."""
