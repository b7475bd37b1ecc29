"""Made-up people and episodes, and measures of how well they are found."""
