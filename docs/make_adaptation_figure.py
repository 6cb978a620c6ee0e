"""Draw the README's figure from the stored results of `ratecheck run adaptation`.

python docs/make_adaptation_figure.py [FOLDER]
"""

import sys
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt

import ratecheck

NAMES = {"mixture: rough": "Gaussian mixture", "control, histogram: rough": "histogram"}

results = ratecheck.load(next(iter(sys.argv[1:]), "ratecheck-results/adaptation"))
checks = [replace(check, group=NAMES[check.group]) for check in results if check.group in NAMES]
figure, axes = plt.subplots(figsize=(4.8, 3.4), layout="constrained")
axes.set(xlabel=r"smoothness $\beta$ of the truth", ylabel="measured exponent")
ratecheck.Results.of(checks, "Adaptation").plot_exponents("beta", axes)
for line in axes.lines:
    if line.get_linestyle() == "--":  # every series has the same claim
        line.set_color("black")
figure.savefig(Path(__file__).with_name("adaptation.png"), dpi=130)
