"""Telling the user how a run goes."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Progress:
    shown: bool
    may_show: bool = False  # once the run has taken a while

    def show_after(self, seconds: float, start: float) -> None:
        self.shown |= self.may_show and time.perf_counter() - start > seconds

    def say(self, text: str) -> None:
        if self.shown:
            print(text, file=sys.stderr)

    @contextmanager
    def bar(self, total: int, done: int) -> Iterator[Callable[[int], None]]:
        if not self.shown:
            yield lambda count: None
            return
        from rich import progress
        from rich.console import Console

        columns = progress.Progress.get_default_columns()[:2]
        with progress.Progress(
            *columns,
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True, force_jupyter=False),
            redirect_stdout=False,
        ) as bars:
            bar = bars.add_task("Fitting", total=total, completed=done)
            yield lambda count: bars.advance(bar, count)
