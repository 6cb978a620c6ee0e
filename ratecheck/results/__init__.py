"""What users hold: the result of one check, those of a study, and comparisons."""
