"""The design system's components, as `{% load ui %}`. docs/design-system.md shows each."""

from __future__ import annotations

from functools import cache
from typing import Any

from django import template
from django.core.paginator import Page
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from analytics.errors import listing
from analytics.fitting.outputs import OUTPUTS, Output
from calibweb.plots import Figure
from calibweb.server.hooks import hook
from calibweb.ui import numbers
from calibweb.ui.glossary import GLOSSARY

# Pages place these columns themselves, and a trial prediction's table has them before others.
USUAL = {"sample", "value", "lower", "upper", "class", "score", "status", "t2", "q", "reference"}

register = template.Library()
register.simple_tag(hook)
register.filter(numbers.number)
register.filter(numbers.percent)
register.filter(numbers.uncertainty)
register.filter(numbers.matching)
register.filter(numbers.plus_minus)
register.filter("with_interval", numbers.reading)
register.filter(numbers.counted)
register.filter(numbers.count_spectra)
register.filter("listed", lambda names, most: listing(names, most, quote=""))
register.filter(numbers.axis_unit)
register.filter(numbers.moment)
register.simple_tag(timezone.get_current_timezone_name, name="time_zone")


@register.filter
def url_in(shared: Any, project: Any) -> str:
    """The address of something that may be shared, for a page of this project."""
    return str(shared.url_in(project))


@register.simple_tag
@cache
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.simple_tag
def badge(words: str, tone: str = "") -> str:
    return format_html('<span class="badge {}">{}</span>', tone, words)


@register.simple_tag
def term(words: str, help: str = "") -> str:
    """Words that explain themselves on hover or focus, by `help` or from the glossary."""
    help = help or GLOSSARY.get(words, "")
    if not help:
        return words
    return format_html('<span class="term" tabindex="0" data-tip="{}">{}</span>', help, words)


@register.inclusion_tag("partials/stat.html")
def stat(
    label: str, value: Any, unit: str = "", note: str = "", help: str = "", tone: str = ""
) -> dict[str, Any]:
    return {
        "label": label,
        "value": numbers.number(value, 3),
        "unit": unit,
        "note": note,
        "help": help or GLOSSARY.get(label, ""),
        "tone": tone,
    }


@register.filter
def further_outputs(cells: dict[str, Any]) -> list[tuple[Output, Any]]:
    """Those of one spectrum that a page has no place of its own for."""
    shown = cells.keys() - USUAL - {"status_code"}
    return [(one, cells[one.name]) for one in OUTPUTS if one.name in shown]


@register.inclusion_tag("partials/plot.html")
def plot(figure: Figure | None, title: str, **options: Any) -> dict[str, Any]:
    """Options: id, help, caption, height and wide."""
    return {"figure": figure, "title": title, **options}


@register.inclusion_tag("partials/drop_zone.html")
def drop_zone(
    name: str, label: str = "Drop files or a folder here", help: str = "", required: bool = True
) -> dict[str, Any]:
    return {"name": name, "label": label, "help": help, "required": required}


@register.inclusion_tag("partials/pagination.html", takes_context=True)
def pagination(
    context: template.RequestContext, page: Page[Any], target: str = ""
) -> dict[str, Any]:
    return {"page": page, "target": target, "request": context.request}


@register.simple_block_tag
def empty_state(content: str, title: str, symbol: str = "folder") -> str:
    return format_html(
        '<div class="empty">{}<h2>{}</h2><div class="empty-body">{}</div></div>',
        icon(symbol),
        title,
        content,
    )


@register.simple_tag(takes_context=True)
def nav_link(
    context: template.RequestContext,
    label: str,
    symbol: str,
    view: str,
    *args: Any,
    whole_app: bool = False,
    also: str = "",
) -> str:
    """A sidebar link, marked on its own page or, with `whole_app`, on its app's project pages.

    `also` names further apps or views that lie under it.
    """
    url, match = reverse(view, args=args), context.request.resolver_match
    under = {view.split(":")[0], *also.split()}
    in_app = whole_app and match is not None and under & {match.namespace, match.view_name}
    current = format_html(' aria-current="{}"', "page")
    return format_html(
        '<a class="nav-link" href="{}"{}>{}<span class="truncate">{}</span></a>',
        url,
        current if in_app or context.request.path == url else "",
        icon(symbol),
        label,
    )
