"""The manual's pages, which are Markdown as GitHub reads it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

CONTENTS = "index.md"
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True)
class Page:
    path: Path
    title: str
    text: str


def pages_in(folder: Path) -> list[Page]:
    """The contents, then the pages in the order in which it links them, then any others."""
    texts = {path.name: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.md"))}
    linked = [link.partition("#")[0] for link in links(texts.get(CONTENTS, ""))]
    names = [name for name in dict.fromkeys([CONTENTS, *linked, *texts]) if name in texts]
    return [
        Page(folder / name, texts[name].partition("\n")[0].strip("# ").replace("`", ""), texts[name]) for name in names
    ]


def links(text: str) -> list[str]:
    """Where a page's links lead and its pictures come from."""
    inline = (child for token in _MARKDOWN.parse(text) for child in token.children or ())
    return [str(target) for token in inline if (target := token.attrGet("href") or token.attrGet("src"))]


def page_html(text: str) -> str:
    tokens = _MARKDOWN.parse(text)
    for opening, content in pairwise(tokens):
        if opening.type == "heading_open" and content.children:
            content.children.insert(0, Token("html_inline", "", 0, content=f'<a name="{_anchor(content)}"></a>'))
    html: str = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    # Of the repository, only the manual is shipped.
    html = re.sub(r'<a href="\.\./[^>]*>(.*?)</a>', r"\1", html, flags=re.DOTALL)
    # Qt pads only a table's cells, and keeps a block's last line break.
    html = html.replace("<pre>", '<table width="100%"><tr><td class="listing"><pre>')
    return html.replace("\n</code></pre>", "</code></pre></td></tr></table>")


def _anchor(heading: Token) -> str:
    words = "".join(child.content for child in heading.children or ())
    return escape(re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-"))
