"""Keeping a second run out of a folder."""

import errno
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ratecheck.core.errors import InputError

RENEW, EXPIRY = 10, 90  # seconds


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system releases the lock however the run ends.

    On some shared disks a lock is not seen from other nodes. So the run also keeps a file fresh
    that has its node's name.
    """
    mark, node, over = folder / ".running", socket.gethostname(), threading.Event()
    advice = "wait for it, or give another folder (--out)"

    def renew() -> None:
        while not over.wait(RENEW):
            with suppress(OSError):
                mark.touch()

    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / ".lock", timeout=0, fallback_to_soft=False))
        except Timeout:
            raise InputError(f"another run is using {folder}; {advice}") from None
        except OSError as error:  # a lock that is only a file would outlive a killed run
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP):
                raise
            raise InputError(
                f"{folder} is on a disk that has no locks; give another folder (--out)"
            ) from None
        with suppress(FileNotFoundError):
            other, age = mark.read_text("utf-8"), time.time() - mark.stat().st_mtime
            if other not in (node, "") and age < EXPIRY:
                raise InputError(
                    f"another run, on {other}, was using {folder} {age:.0f} s ago; {advice}"
                )
        mark.write_text(node, "utf-8")
        held.callback(mark.unlink, missing_ok=True)
        held.callback(over.set)
        threading.Thread(target=renew, daemon=True).start()
        yield
