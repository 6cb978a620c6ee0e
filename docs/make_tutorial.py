"""Run the code of the README and the tutorial, and put what it prints in the text block after each piece.

python docs/make_tutorial.py
"""

import contextlib
import io
import re
import shutil
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent


def with_output(page):
    names = {"__name__": "tutorial"}

    def run(block):
        file = Path(
            f"block{block.start()}.py"
        )  # as in a notebook, a function's source can be found
        file.write_text(block[1], "utf-8")
        with contextlib.redirect_stdout(printed := io.StringIO()):
            exec(compile(block[1], file, "exec"), names)
        text = "\n".join(line.rstrip() for line in printed.getvalue().strip().splitlines())
        return f"```python\n{block[1]}```\n" + (f"\n```text\n{text}\n```\n" if text else "")

    return re.sub(r"(?s)```python\n(.*?)```\n(?:\n```text\n.*?```\n)?", run, page)


if __name__ == "__main__":
    for path, drawn, kept in (
        (DOCS.parent / "README.md", "normal-mean/figures/*-tails.png", "contraction.png"),
        (DOCS / "tutorial.md", "exponents.png", "tutorial.png"),
    ):
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            page = with_output(path.read_text("utf-8"))
            shutil.copy(*Path().glob(drawn), DOCS / kept)
        path.write_text(page, "utf-8")
