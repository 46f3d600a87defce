"""Rendering pages that need no other file."""

import base64
from typing import Any

import jinja2


def render(package: str, template: str, **values: Any) -> str:
    """A template of one of crossgap's packages, which may extend `page.html`. Text is escaped."""
    folders = [jinja2.PackageLoader(f"crossgap.{name}") for name in (package, "report")]
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(folders), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template(template).render(values)


def data_url(media_type: str, content: bytes) -> str:
    """An address that holds the content itself."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def svg_url(content: bytes) -> str:
    """The same for an SVG image."""
    return data_url("image/svg+xml", content)
