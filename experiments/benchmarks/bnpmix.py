"""The R package BNPmix on the Gaussian job's data and prior, where it is installed.

Only its own fitting time counts, not R's start-up. It evaluates each kept draw on a coarse grid.
"""

import os
import subprocess

import numpy as np
from timing import Speed, speed

from ratecheck.arrays import Floats

METHODS = ("SLI", "ICS")  # its marginal method disagrees with every other sampler on this model
LARGEST = 200  # at 1,000 it takes minutes to time
_SCRIPT = """
suppressMessages(library(BNPmix))
x <- scan("stdin", quiet = TRUE); v <- mean((x - mean(x))^2); grid <- seq(-7.9, 7.9, 0.2)
for (chain in 1:2) {
  set.seed(chain)
  took <- system.time(fit <- PYdensity(x,
    mcmc = list(niter = 11000, nburn = 1000, method = "%s", model = "L",
      hyper = FALSE, print_message = FALSE),
    prior = list(strength = 1, discount = 0, m0 = mean(x), s20 = v, a0 = 2, b0 = 0.1 * v),
    output = list(grid = grid, out_type = "FULL")))
  cat(sum(took[1:2]), 0.2 * colSums(abs(t(fit$density) - exp(-abs(grid)) / 2)), "\\n")
}
"""


def measure(x: Floats, method: str) -> Speed:
    printed = subprocess.check_output(
        ["Rscript", "-e", _SCRIPT % method],
        input="\n".join(map(repr, x.tolist())),
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        text=True,
    )
    rows = np.loadtxt(printed.splitlines())
    return speed(rows[:, 1:], rows[:, 0].sum())
