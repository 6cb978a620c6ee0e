"""How often the verdict is right, over thousands of studies of posteriors whose truth is known.

python -m experiments.validation.operating_characteristics [PART ...] [--seeds K] [--jobs N]

Each cell is the percentage of `holds` / of `violated`.
"""

import argparse
import math
from collections import Counter

import numpy as np
from joblib import Parallel, delayed

import ratecheck
from experiments.studies import known_posteriors
from experiments.validation import exercises, textbook
from experiments.validation.kinds import KINDS

SEVEN = textbook.DESIGNS[-1]
UNTIL_DECIDED = {"budget": math.inf, "max_size": 10**8}


def verdict(trial, rate, keys, seed):
    return ratecheck.Study(trial, rate=rate, seed=seed, **keys).run(progress=False).verdict


def cell(studies, seeds, parallel):
    """`studies` are (trial, rate, keywords). Each gets seeds of its own."""
    calls = (
        delayed(verdict)(*study, place * seeds + seed)
        for place, study in enumerate(studies)
        for seed in range(seeds)
    )
    tally = Counter(parallel(calls))
    return " / ".join(f"{100 * tally[key] / tally.total():.1f}" for key in ("holds", "violated"))


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def designs(keys):
    """For fixed designs and for runs until decided, the keywords of each study."""
    return [keys | {"sizes": sizes} for sizes in textbook.DESIGNS], [keys | UNTIL_DECIDED]


def proved_rates(seeds, parallel):
    """A false upper bound is the true rate to the power 1.25, and a false lower one to 0.8."""
    row("posteriors", "bound", "fixed, true", "fixed, false", "decided, true", "decided, false")
    for bound, false in (("upper", 1.25), ("lower", 0.8)):
        for book in (textbook, exercises):
            cells = [
                cell(
                    [
                        (t, textbook.claim(a, p, power), k)
                        for t, a, p in book.CASES.values()
                        for k in each
                    ],
                    seeds,
                    parallel,
                )
                for each in designs({"bound": bound})
                for power in (1, false)
            ]
            row(book.__name__.rpartition(".")[2], bound, *cells)


def kinds(seeds, parallel):
    row("kind", "fixed, true", "fixed, false", "decided, true", "decided, false")
    for kind, cases in KINDS.items():
        cells = [
            cell(
                [
                    (c[0], c[place], keys)
                    for c in cases
                    if c[place]
                    for keys in designs(c[1])[decided]
                ],
                seeds * (1 + 3 * decided),
                parallel,
            )
            for decided in (0, 1)
            for place in (2, 3)
        ]
        row(kind, *cells)


def tails(seeds, parallel):
    row("posterior", "claim", "it is", "20 replicates", "100 replicates")
    for truth, cases in (("true", known_posteriors.TRUE), ("false", known_posteriors.FALSE)):
        for name, (trial, rate) in cases.items():
            cells = [
                cell(
                    [(trial, rate, {"sizes": SEVEN, "replicates": count})], times * seeds, parallel
                )
                for count, times in ((20, 40), (100, 5))
            ]
            row(name, rate, truth, *cells)


def edge(seeds, parallel):
    """At the very edge of the tolerance either verdict is wrong, so this shows the error rates."""
    trial, rate = known_posteriors.normal_mean, "n^(-5/9)"
    for name, keys in (
        ("seven sizes", {"sizes": SEVEN}),
        ("until decided", UNTIL_DECIDED | {"max_replicates": 640}),
    ):
        row(name, cell([(trial, rate, keys)], 40 * seeds, parallel))
    results = parallel(
        delayed(ratecheck.check_rate)(trial, SEVEN, seed=s) for s in range(100 * seeds)
    )
    for name in ("interval", "final_interval"):
        low, high = np.transpose([getattr(result, name) for result in results])
        row(f"coverage of {name}", f"{100 * np.mean((low < -0.5) & (high > -0.5)):.1f}")


def main():
    parts = {part.__name__: part for part in (proved_rates, kinds, tails, edge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.seeds, Parallel(options.jobs))
        print()


if __name__ == "__main__":
    main()
