"""Fills a template. Every page is one file, with no scripts and nothing to fetch."""

from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from metacleo.report.verdict import metric_name, metric_value
from metacleo.runtime.reasons.leading import short_number


def render(template: str, **content: Any) -> str:
    today = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
    return _environment().get_template(template).render(today=today, **content)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("metacleo.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["release"] = version("metacleo")
    environment.filters |= {
        "show": format,
        "share": _share,
        "words": lambda name: name.replace("_", " "),
        "setting": lambda value: f"{value:.3g}" if isinstance(value, float) else str(value),
        "number": short_number,
        "metric_name": metric_name,
        "as_metric": metric_value,
    }
    return environment


def _share(value: float) -> str:
    """Never rounded to none or to all."""
    if 0 < value < 0.01:
        return f"{value:.1%}" if value >= 0.001 else "<0.1%"
    return f"{0.99 if 0.99 < value < 1 else value:.0%}"
