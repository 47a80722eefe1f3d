"""Reading a report as its reader would."""

import base64
from html.parser import HTMLParser

import numpy as np
from PySide6.QtGui import QImage


class Page(HTMLParser):
    """`blocks` are its paragraphs, headings and cells; `rows` its tables' rows; `pictures` are by title."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.blocks, self.rows, self.pictures, self.addresses = set(), [], [], {}, []
        self._inside = ""
        self.feed(html)

    @property
    def text(self):
        return "\n".join(self.blocks)

    @property
    def facts(self):
        return {row[0]: row[1] for row in self.rows if len(row) == 2}

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.add(tag)
        self.addresses += [given[name] for name in ("src", "href") if name in given]
        self._inside = tag
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
        elif tag == "img":
            self.pictures[given["alt"]] = pixels(QImage.fromData(base64.b64decode(given["src"].partition(",")[2])))

    def handle_endtag(self, tag):
        self._inside = ""

    def handle_data(self, text):
        if self._inside in ("td", "th"):
            self.rows[-1][-1] += text
        if self._inside in ("td", "th", "p", "h1", "h2", "h3"):
            self.blocks.append(text)


def pixels(image):
    """Height × width × (red, green, blue)."""
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[:, :, :3].astype(int)
