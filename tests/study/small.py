"""A study that runs in a second."""

from pathlib import Path

STUDY = """
title = "A small study"
rate = "n^(-1/8)"
truths = ["exponential"]
sizes = [50, 400, 3200]
replicates = 4

[model]
name = "monotone-dp"
upper = 8
"""


def write_study(*changes, name="study.toml"):
    """Write the study into the current folder, with each (old, new) pair of texts replaced."""
    text = STUDY
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path(name).write_text(text, encoding="utf-8")
    return name
