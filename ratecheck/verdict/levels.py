"""Every constant that decides a verdict. docs/verdicts.md states the rule that uses them."""

import math

FEWEST_SIZES = 3
ROUNDING = 1e-9  # a slope that differs by less is the same slope

# The centre
CAP = 2  # draws are capped at this many times their upper quartile
TOLERANCE = 0.03
LOG_LOG_TOLERANCE = 0.1  # log log n spans about 1 where log n spans 9
LOOSE_RISK = 0.2
EXTRA_LOOK = 0.2  # the share of the risk that each further way to a violation may add

# The tail
TAILS = (0.15, 0.05)  # the farthest shares of the draws that must keep up
DOUBT = 0.05  # the p-value below which a claim does not hold yet
ROOM = 2  # times the tolerance, for a violation: a law that only changes its shape is not one

# Strays
FEWEST_ROWS = 15  # with fewer, there is no telling what is usual
FENCE_SPREADS = 6  # the fence is this many spreads above the upper quartile,
FENCE_RANGE = (math.log(1.5), math.log(8))  # but within these factors of it
FEWEST_STRAY_DRAWS = 10  # at the largest sizes, for a far mass to be more than chance
VANISHING = -0.15  # the slope of log share against log n below which a share vanishes
FALLING_RISK = 0.4  # times the risk, for a share that excuses strays by vanishing
SET_ASIDE_RISK = 0.04  # times the risk, for a share that is left out of the test of the tail
LONE_ROOM = 3  # times the tolerance, for the growth of lone data sets
EMPTY_GAP = 0.005  # the share of data sets in a gap that is still empty

# Troubled fits
MOST_TROUBLE = 0.1  # the share at one size that rules a verdict out
