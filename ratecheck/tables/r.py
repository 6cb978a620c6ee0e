"""R's files, through rdata. Only data are converted, and each NA becomes a missing value."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import rdata
from rdata.parser import RObject

from ratecheck.core.errors import InputError


def r_objects(content: bytes) -> object:
    parsed = rdata.parser.parse_data(content)
    _keep_data(parsed.object)
    classes = {
        "data.frame": _frame,
        "factor": lambda x, about: np.array([None, *about["levels"]])[np.nan_to_num(x).astype(int)],
        "Date": lambda x, _: pd.to_datetime(np.asarray(x, float), unit="D").to_numpy(),
        "POSIXct": lambda x, _: pd.to_datetime(np.asarray(x, float), unit="s").to_numpy(),
        "integer64": lambda x, _: np.where(x.view("i8") == -(2**63), np.nan, x.view("i8")),
    }
    return rdata.conversion.convert(parsed, classes)


def _keep_data(node: RObject) -> None:
    """Turn functions, environments and the like into NULL. A mask would be lost on the way."""
    kind = node.info.type.name
    if kind not in ("LIST", "VEC", "LGL", "INT", "REAL", "CPLX", "STR"):
        node.info.type, node.attributes = rdata.parser.RObjectType.NILVALUE, None
    elif np.ma.is_masked(node.value):
        node.value = node.value.astype(float).filled(np.nan)
    for inner in filter(None, [node.attributes, *(node.value if kind in ("LIST", "VEC") else ())]):
        _keep_data(inner)


def _frame(columns: Mapping[str, object], about: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A matrix among the columns is spread over several, as in R's write.csv."""
    if len(columns) < len(about["names"]):
        raise InputError("two columns of a data frame have the same name")
    labels, spread = about["row.names"], {}
    rows = abs(int(labels[1])) if pd.isna(labels[:1]).any() else len(labels)  # (NA, -rows)
    for name, column in columns.items():
        shape = getattr(column, "shape", ())
        if shape[:1] != (rows,) or shape[2:]:
            column = pd.Series([()] * rows)  # to be named as holding several values
        part = pd.DataFrame(column.to_pandas() if hasattr(column, "to_pandas") else column)
        for key, values in part.items():
            key = key + 1 if isinstance(key, int) else key
            spread[f"{name}.{key}" if part.shape[1] > 1 else name] = values.to_numpy()
    return pd.DataFrame(spread, labels if labels.dtype.kind == "U" else None)
