"""The names of the moves, and a chain's ledger of them: how often each is accepted, and its step."""

from typing import TypeAlias

import numpy as np

from ratecheck.models.compiled import Records, kernel, record_type

NAMES = (
    "birth",
    "death",
    "shift",
    "reshape",
    "split",
    "merge",
    "regroup",
    "sigma",
    "stretch",
    "refit",
    "hyperparameters",
    "reassignment",
)
BIRTH, DEATH, SHIFT, RESHAPE, SPLIT, MERGE, REGROUP = range(7)
SIGMA, STRETCH, REFIT, HYPER, REASSIGN = range(7, len(NAMES))

LARGEST_BLOCK = 12  # of neighbouring atoms that move together
WANTED_ACCEPTANCE = 0.38  # of a move whose step is tuned
FIRST_LOG_SIGMA_STEP = -3.5


class Entry:
    tried: int
    accepted: int
    log_step: float
    direction: float  # of a guided walk


Ledger: TypeAlias = Records  # ledger[move, atoms in its block], with 0 where there is no block


def new_ledger() -> Ledger:
    ledger = np.zeros((len(NAMES), LARGEST_BLOCK), record_type(Entry))
    ledger["log_step"][[SHIFT, RESHAPE]] = 0.7
    ledger["log_step"][[SIGMA, STRETCH, REFIT]] = FIRST_LOG_SIGMA_STEP
    ledger["direction"] = 1
    return ledger


@kernel
def record(entry: Entry, accepted: bool) -> None:
    entry.tried += 1
    entry.accepted += accepted
