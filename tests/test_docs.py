"""Links in the docs lead somewhere, and the maps of the code name what exists."""

import ast
import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """The file, the anchor and the text of each relative link or picture."""
    spans = [span for token in tokens(page) for span in token.children or ()]
    for place, span in enumerate(spans):
        if span.type in ("link_open", "image"):
            url = urlsplit(span.attrs.get("href", span.attrs.get("src")))
            if not url.scheme:
                text = span.content or spans[place + 1].content
                yield page.parent / unquote(url.path) if url.path else page, unquote(url.fragment), text


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = (tokens(page)[place + 1] for place, token in enumerate(tokens(page)) if token.type == "heading_open")
    titles = ("".join(span.content for span in heading.children) for heading in headings)
    counts = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{name}-{repeat}" if repeat else name for name, count in counts.items() for repeat in range(count)}


def definitions(node):
    """Functions, classes, constants and `Class.method`."""
    for child in node.body:
        if isinstance(child, ast.FunctionDef | ast.ClassDef):
            yield child.name
        if isinstance(child, ast.ClassDef):
            yield from (f"{child.name}.{name}" for name in definitions(child))
        if isinstance(child, ast.Assign):
            yield from map(ast.unparse, child.targets)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor, _ in links(page)
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file))
    ]
    assert not broken


@pytest.mark.parametrize("page", ["papers.md", "architecture.md"])
def test_a_map_of_the_code_names_what_exists(page):
    named = [(file, name) for file, _, name in links(ROOT / "docs" / page) if file.suffix == ".py"]
    assert named
    assert not [(file.name, name) for file, name in named if name not in definitions(ast.parse(file.read_bytes()))]
