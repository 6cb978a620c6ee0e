"""The `list` command."""


def catalog() -> int:
    """List the shipped studies, models, truths and metrics."""
    import tomllib

    from rich.table import Table

    from ratecheck.metrics import METRICS
    from ratecheck.models import MODELS
    from ratecheck.models.data_fit import KINDS
    from ratecheck.report.terminal import console
    from ratecheck.study.catalog import shipped_studies
    from ratecheck.truths import TRUTHS

    studies = {name: path.read_text("utf-8") for name, path in shipped_studies().items()}
    sections = {
        "Studies": {name: tomllib.loads(text)["title"] for name, text in studies.items()},
        "Models": {name: _first_line(model) for name, model in MODELS.items()},
        "Models of `fit`": KINDS,
        "Truths": {name: _first_line(truth) for name, truth in TRUTHS.items()},
        "Metrics": {name: metric.meaning for name, metric in METRICS.items()},
    }
    for heading, entries in sections.items():
        table = Table(box=None, show_header=False)
        table.add_column(min_width=20, no_wrap=True)
        for row in entries.items():
            table.add_row(*row)
        console().print(heading, style="bold")
        console().print(table, soft_wrap=False)
    return 0


def _first_line(documented: type) -> str:
    return (documented.__doc__ or "").splitlines()[0]
