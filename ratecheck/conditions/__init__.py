"""The assumptions and lemmas of the theorems, checked by simulation."""
