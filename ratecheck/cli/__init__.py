"""The `ratecheck` command. Each command imports what it needs, so that help answers at once."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from ratecheck import __version__
from ratecheck.cli import catalog, fit, plan, replay, report, reproduce, run, slope, verify
from ratecheck.cli.collector import collecting_seldom
from ratecheck.core.errors import InputError

BAD_INPUT = 2
OWN_FAULT = 4
INTERRUPTED = 130

app = App(
    name="ratecheck",
    version=__version__,
    help="Check posterior contraction rates by Monte Carlo.\n\n"
    "Exit status: 0 every check came out as expected, 1 a check came out the other way, "
    "2 bad usage or input, 3 inconclusive, 4 a fault in ratecheck itself.",
    default_parameter=Parameter(
        negative=(),
        json_list=False,
        show_default=lambda value: str(value) if value else None,
        name_transform=lambda name: name.replace("_", "-"),
    ),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for command in (
    run.run,
    report.report,
    plan.plan,
    replay.replay,
    slope.slope,
    fit.fit,
    verify.verify,
    reproduce.reproduce,
):
    app.command(command)
app.command(catalog.catalog, name="list")


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack some of a title's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with collecting_seldom():
            status = app(arguments, exit_on_error=False)
    except CycloptsError:  # it has printed its own message
        status = BAD_INPUT
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = BAD_INPUT
    except (InputError, OSError, MemoryError) as error:
        print(f"ratecheck: {str(error) or 'there is not enough memory'}", file=sys.stderr)
        status = BAD_INPUT
    except KeyboardInterrupt:
        print("\nStopped. Finished fits are kept; the same command resumes.", file=sys.stderr)
        status = INTERRUPTED
    except Exception:
        traceback.print_exc()
        print(
            "ratecheck: this is a fault in ratecheck itself, and no verdict. Stored fits are kept.",
            file=sys.stderr,
        )
        status = OWN_FAULT
    sys.exit(status)
