"""The design of Section 4.3, and the numbers that the paper prints."""

from typing import NamedTuple

from ratecheck.truths import Arccos, Exponential, Step, Truth

SIZES = (500, 1000, 2000)
STRATEGIES = ("empirical", "fixed", "hierarchical", "hierarchical 2")
MASS_PRIOR = (0.1, 0.1)
CLUSTERS = (4.21, 11.42, 6.98, 3.77)  # for the first intensity and size, by strategy

BySize = tuple[float, float, float]


class Intensity(NamedTuple):
    """One of the three intensities. `seconds` and `errors` have a row for each strategy."""

    label: str
    truth: Truth
    gamma_star: float
    factor: float  # rho: the fixed gamma is this times gamma_star
    gamma_sds: tuple[float, float]  # of the two hierarchical priors
    events: BySize
    gamma_hats: BySize
    seconds: tuple[BySize, ...]
    errors: tuple[BySize, ...]

    @property
    def case(self) -> str:
        return f"Section 4.3, {self.label}"


INTENSITIES = (
    Intensity(
        "step",
        Step(),
        0.0323,
        0.01,
        (0.005, 0.001),
        (499, 1036, 2007),
        (0.0386, 0.0372, 0.0372),
        ((524, 784, 1457), (2085, 1010, 1562), (12051, 791, 1478), (448, 773, 1456)),
        (
            (0.0246, 0.0238, 0.0207),
            (0.0161, 0.0219, 0.0211),
            (0.0132, 0.0233, 0.0317),
            (0.0191, 0.0240, 0.0208),
        ),
    ),
    Intensity(
        "exp(-t)",
        Exponential(decay=1),
        0.6667,
        100,
        (0.1, 0.01),
        (505, 978, 2034),
        (0.6605, 0.6857, 0.6827),
        ((1022, 1873, 4850), (1023, 1416, 2236), (664, 1207, 2534), (1047, 2019, 4645)),
        (
            (0.0921, 0.0817, 0.0549),
            (0.5381, 0.7221, 0.6356),
            (0.1082, 0.1280, 0.0969),
            (0.0925, 0.0815, 0.0552),
        ),
    ),
    Intensity(
        "arccos",
        Arccos(),
        0.4302,
        30,
        (0.1, 0.01),
        (483, 1058, 2055),
        (0.4094, 0.4398, 0.4677),
        ((782, 1610, 3547), (822, 2013, 9257), (788, 1559, 3180), (788, 1495, 2771)),
        (
            (0.1382, 0.0596, 0.0606),
            (0.3114, 0.2852, 0.2885),
            (0.2154, 0.1378, 0.1405),
            (0.1383, 0.0607, 0.0724),
        ),
    ),
)
