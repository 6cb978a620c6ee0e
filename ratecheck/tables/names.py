"""What a column's name suggests."""

import re

UNNAMED = "column {}"
ROW_NAMES = "row names"
NUMBER = r"(?:[1-9]\d{0,2}(?:[,_\s]\d{3}(?!\d))+|\d+(?:\.\d+)?)(?:e[-+]?\d+|[km](?![a-z]))?"

# These match a whole name, once it is simplified.
_ID = "(id|no|nr|num|number|index|idx)?"
SIZE = r"n|sizes?|samplesizes?n?|(n|num|numberof)(obs|observations|samples?|data|train)|nn"
REPLICATE = rf"(rep(s|l|licates?|lication|etition|eat)?|seed|runs?|trials?|sims?|simulation){_ID}"
DRAW = rf"draws?|(iter|iteration|sample){_ID}"
COUNTER = rf"{DRAW}|(i|dataset|path|reali[sz]ation){_ID}|id|index|row"
ROW_NUMBER = r"rownames|unnamed\d+|"
STATUS = r"status|events?|observed|dead|death|died|delta|failed|failure"

# These are looked for among the words of a name.
DISTANCE = r"dist|distance|err|errors?|loss|risk|r?mi?se|mae|hellinger|l[12]|tv|kl"
STANDARD_ERROR = r"se|sem|mcse|stderr"
SPREAD = rf"{STANDARD_ERROR}|sd|std|stdev|stddev|standard|var|ci|lower|upper"
DIAGNOSTIC = r"rhat|ess|cover(age|ed)|n?(reps|sims|runs)"
COST = r"(run)?time|seconds|elapsed|count"


def simplified(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold()
    return re.findall(r"[^\W_]+", re.sub(r"(standard|std)[\W_]*err(or)?", "se", spaced))


def mentions(name: str, *patterns: str) -> bool:
    return any(re.fullmatch("|".join(patterns), word) for word in words(name))


def numbered(name: str) -> tuple[str, float]:
    """The stem and the number of a name such as "rep3", "n=1e4" or "100". NaN if it has none."""
    match = re.fullmatch(rf"(.*?)[\W_]*?({NUMBER})", name, re.IGNORECASE)
    return (match[1], number_in(match[2])) if match else (name, float("nan"))


def number_in(text: str) -> float:
    """The value of a match of `NUMBER`."""
    return float(re.sub(r"[,_\s]", "", text.lower()).replace("k", "e3").replace("m", "e6"))
