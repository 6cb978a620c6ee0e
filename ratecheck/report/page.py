"""The HTML report: one file, with its figures inside it."""

from base64 import b64encode
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from ratecheck.diagnostics import MAX_RHAT, MIN_ESS, Diagnostics, worst
from ratecheck.metrics import metric_label
from ratecheck.report import wording
from ratecheck.study.findings import Finding, Findings


@dataclass(frozen=True)
class Section:
    """One check on the page."""

    anchor: str
    item: Finding
    images: dict[str, bytes]  # PNG, by the kind of figure

    @property
    def diagnostics(self) -> dict[float, Diagnostics]:
        """The worst R-hat and ESS at each size that has chains."""
        result = self.item.result
        by_size: dict[float, list[Diagnostics]] = {}
        for fit in result.fits:
            if (found := fit.distances.get(result.metric)) and found.diagnostics:
                by_size.setdefault(fit.n, []).append(found.diagnostics)
        return {n: worst(each) for n, each in by_size.items()}


def _number(value: float, digits: int = 3) -> str:
    return wording.number(value, digits).replace("-", "−")


def render_page(findings: Findings, sections: list[Section]) -> str:
    templates = Environment(
        loader=PackageLoader("ratecheck.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "metric": metric_label,
        "number": _number,
        "size": lambda n: f"{n:,.15g}",
        "png": lambda image: f"data:image/png;base64,{b64encode(image).decode()}",
    }
    return templates.get_template("report.html").render(
        findings=findings, sections=sections, wording=wording, max_rhat=MAX_RHAT, min_ess=MIN_ESS
    )
