"""The HTML templates. Every value that they show is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from evofs.report.words import counted, figure_text, metric_label, printable, score_text

_TEMPLATES = Environment(
    loader=PackageLoader("evofs.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    counted=counted, figure=figure_text, metric=metric_label, printable=printable, score=score_text
)


def render(template: str, **variables: Any) -> str:
    return _TEMPLATES.get_template(template).render(variables)
