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


OWN_TRIAL = """
import os, time

def replicate(rng):
    return rng.bit_generator.seed_seq.spawn_key[1]

def note(name):
    with open(name, "a") as file:
        file.write(".")

def trial(n, rng):
    {first}
    return n**-0.5 * rng.lognormal(0, 0.02, {draws})
"""


def write_own_study(first="pass", keys="", draws=5):
    """own.toml and own.py: a trial whose rate holds, and that does `first` before anything else."""
    Path("own.py").write_text(OWN_TRIAL.format(first=first, draws=draws))
    study = 'trial = "own.py:trial"\nrate = "n^(-1/2)"\nsizes = [10, 100, 1000]\nreplicates = 8\n'
    Path("own.toml").write_text(study + keys)
