"""What each person did on each day: the measures that ageing research reports."""
