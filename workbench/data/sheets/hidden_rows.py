"""Which rows of a workbook are hidden or filtered out. calamine does not say."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

_ROW = re.compile(rb"<(?:\w+:)?row\b([^>]*)>")
_NUMBER = re.compile(rb"""\sr\s*=\s*["'](\d+)""")
_HIDDEN = re.compile(rb"""\shidden\s*=\s*["'](?:1|true)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Stretches = list[tuple[int, int]]


def hidden_rows(path: Path) -> dict[str, Stretches]:
    """The first and last row of each hidden stretch, counted from 1, for each sheet of an xlsx or ods file."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        members = {name.casefold().replace("\\", "/"): name for name in archive.namelist()}
        if "content.xml" in members:
            return _in_ods(archive.read(members["content.xml"]))
        if "xl/workbook.xml" not in members:
            return {}
        book, links = (archive.read(members[name]) for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"))
        parts = _sheet_parts(book, links)
        return {name: _in_xlsx(archive.read(members[part])) for name, part in parts if part in members}


def _sheet_parts(book: bytes, links: bytes) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and where it lies in the archive."""
    targets = {link.get("Id"): link.get("Target", "").casefold() for link in ElementTree.fromstring(links)}
    for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
        target = next((targets.get(link, "") for key, link in sheet.items() if key.endswith("}id")), "")
        yield sheet.get("name", ""), "xl/" + target.lstrip("/").removeprefix("xl/")


def _in_xlsx(sheet: bytes) -> Stretches:
    # Only the rows' tags are searched: parsing every cell again would take several times as long as reading them.
    found, number = [], 0
    for row in _ROW.finditer(sheet) if _HIDDEN.search(sheet) else ():
        number = int(stated[1]) if (stated := _NUMBER.search(row[1])) else number + 1
        if _HIDDEN.search(row[1]):
            found.append((number, number))
    return found


def _in_ods(content: bytes) -> dict[str, Stretches]:
    sheets, found, rows = {}, Stretches(), 0
    for _, element in ElementTree.iterparse(io.BytesIO(content)) if b":visibility" in content else ():
        if element.tag == f"{_TABLE}table-row":
            first, rows = rows + 1, rows + int(element.get(f"{_TABLE}number-rows-repeated", 1))
            if element.get(f"{_TABLE}visibility", "visible") != "visible":
                found.append((first, rows))
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheets[element.get(f"{_TABLE}name", "")], found, rows = found, [], 0
    return sheets
