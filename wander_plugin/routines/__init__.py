"""Daily routines in a table of events: discovering, learning and checking them, and recognising activities."""
