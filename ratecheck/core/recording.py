"""What the pytest plug-in and `assert_rate` share. It imports nothing, so the plug-in is free."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult


class Session:
    """Both are None outside pytest."""

    seed: int | None = None  # replaces every assertion's own
    results: "list[RateResult] | None" = None  # of the test that is running


SESSION = Session()
