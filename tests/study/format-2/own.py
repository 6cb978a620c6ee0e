import os
from pathlib import Path


def trial(n, rng, p):
    cap = min(int(os.environ.get("CAP", n)), int(Path("cap.txt").read_text()))
    return min(n, cap) ** -min(p, 2) * rng.lognormal(0, 0.02, 3)
