"""Every constant that decides a verdict. docs/verdicts.md states the rule that uses them."""

FEWEST_SIZES = 3
ROUNDING = 1e-9  # a slope that differs by less is the same slope
EXTRA_LOOK = 0.2  # the share of the risk that a further way to a verdict may add

# The centre
CAP = 2  # draws are capped at this many times their upper quartile
TOLERANCE_SHARE = 0.1  # of the rate's own slope
FLAT_TOLERANCE = 0.03  # for a rate that has no slope
SURE_FALL = 3.3  # standard errors by which a distance is seen to fall
PLANNED_POWER = 0.8  # of the replicates that an undecided check asks for

# The final run
SHORTEST_RUN = 1 / 3  # of the sizes
FEWEST_ROUGH_SIZES = 5  # in the run of a saw-toothed curve
MOST_STARTS = 30  # that are tried for it
BEND_RISK = 0.1  # one-sided
FLATTENING_RISK = 0.025  # for a bend that keeps a run from holding
SMALL_BEND = 0.5  # times the default tolerance: a change of slope that is no bend
TOOTH_RISK = 0.005  # for one step or one corner of the curve
CURVED_RISK = 0.01  # for the test that all sizes lie on one line
CARRY = 1.5  # times a run's change of slope: from its middle to as far again beyond its end
CARRY_IF_STRAIGHT = 0.75  # where no bend was seen at any size
TAKE_OFF = 1.5  # a last step that is this many times as steep as the one before is only starting
FAR_FASTER = 10  # times the default tolerance: at twice the claimed slope, steepening is no spurt

# The tail
TAILS = (0.15, 0.05)  # the farthest shares of the draws that must keep up
DOUBT = 0.05  # the p-value below which a claim does not hold yet
OWN_RISE = 0.2  # the p-value above which a tail does not rise beside the median
ROOM = 1.2  # times the tolerance, for a violation: a law that only changes its shape is not one

# Strays
FEWEST_ROWS = 15  # with fewer, there is no telling what is usual
FENCE_SPREADS = (2, 6)  # the fence is the larger number of spreads above the upper quartile,
FENCE_RANGE = (0.125, 0.6)  # but within these shares of the rate's fall, and beyond the smaller
GAP_START = 0.2  # of the rate's fall: the least height of the gap below a lone data set
FEWEST_STRAY_DRAWS = 10  # at the largest sizes, for a far mass to be more than chance
VANISHING = -1.25  # the change in a log share, over all sizes, below which the share vanishes
LASTING = -0.4  # and above which it stays
FALLING_RISK = 0.4  # times the risk, for a share that excuses strays by vanishing
SET_ASIDE_RISK = 0.04  # times the risk, for a share that is left out of the test of the tail
EMPTY_GAP = 0.005  # the share of data sets in a gap that is still empty

# A parameter of the rate
MOST_SENSITIVE = 0.9  # of the rate's largest exponent in it: the sizes that test it

# Troubled fits
MOST_TROUBLE = 0.1  # the share at one size that rules a verdict out
