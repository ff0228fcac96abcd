"""The pages of docs/, at addresses that keep their relative links working."""

import re
from pathlib import Path

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin

DOCS: Path = settings.ASSETS_DIR / "docs"

# This preset has tables, and escapes raw HTML.
MARKDOWN = MarkdownIt("js-default").use(anchors_plugin, max_level=3)
# A wide table scrolls, which a keyboard can do only if it takes the focus.
MARKDOWN.add_render_rule("table_open", lambda *_: '<table tabindex="0">')


def page(request: HttpRequest, name: str = "README") -> HttpResponse:
    texts = {path.stem: path.read_text("utf-8") for path in DOCS.glob("*.md")}
    if name not in texts:
        raise Http404
    titles = {stem: text.partition("\n")[0].removeprefix("# ") for stem, text in texts.items()}
    linked = re.findall(r"\(([\w-]+)\.md", texts["README"])
    in_reading_order = dict.fromkeys([*linked, *sorted(texts.keys() - {"README"})])
    context = {
        "name": name,
        "title": titles[name],
        "body": MARKDOWN.render(texts[name].partition("\n")[2]),
        "pages": [(titles[stem], stem) for stem in in_reading_order],
    }
    return render(request, "workspace/manual.html", context)


def image(request: HttpRequest, name: str) -> FileResponse:
    paths = {path.stem: path for path in DOCS.glob("images/*.png")}
    if name not in paths:
        raise Http404
    return FileResponse(paths[name].open("rb"))
