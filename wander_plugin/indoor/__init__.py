"""Floor plans, rooms, and movement at the scale of a home."""
