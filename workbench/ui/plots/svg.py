"""A plot as SVG that any program draws alike.

Qt's own output will not do. It keeps lines thin with an attribute that many programs ignore, which then flood the
page with one stroke. It copies the wrong part of pyqtgraph's sheet of markers, and a clip of its own never ends.
So flags are painted where the markers and the clip belong, and are then replaced.
"""

from __future__ import annotations

import math
import re
import secrets
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QTransform
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsItem, QGraphicsSimpleTextItem

from algorithms.base.arrays import Floats
from workbench.ui.plots.plot import Plot

_POINT = re.compile(r"([-+.\de]+),([-+.\de]+)")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_NAMESPACES = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink"}
_FLAG = secrets.token_hex(8)  # so that no user's text is taken for one
_FINENESS = 20  # a marker's curves are cut into lines at this many times its size


@dataclass(frozen=True)
class Markers:
    """The markers of one scatter item, which all look alike."""

    look: dict[str, str]
    places: Floats  # points × (x, y)

    @staticmethod
    def of(item: pg.ScatterPlotItem, area: QRectF) -> Markers:
        size, pen, brush = item.opts["size"], pg.mkPen(item.opts["pen"]), pg.mkBrush(item.opts["brush"])
        outlines = Symbols[item.opts["symbol"]].toSubpathPolygons(QTransform.fromScale(*[size * _FINENESS] * 2))
        corners = (
            " ".join(f"{p.x() / _FINENESS:.2f},{p.y() / _FINENESS:.2f}" for p in own.toList()) for own in outlines
        )
        look = {"d": " ".join(f"M{own}Z" for own in corners), "stroke-width": f"{pen.widthF():g}"}
        for name, paint, none in (("stroke", pen, Qt.PenStyle.NoPen), ("fill", brush, Qt.BrushStyle.NoBrush)):
            look[name] = "none" if paint.style() == none else paint.color().name()
            look[f"{name}-opacity"] = f"{paint.color().alphaF():.3g}"
        x, y = pg.transformCoordinates(item.sceneTransform(), np.array(item.getData(), float))
        near = (abs(x - area.center().x()) < area.width() / 2 + size) & (
            abs(y - area.center().y()) < area.height() / 2 + size
        )
        return Markers(look, np.column_stack([x[near], y[near]]))

    def draw(self, group: Element, name: str) -> None:
        SubElement(SubElement(group, "defs"), "path", self.look, id=name)
        for x, y in self.places.tolist():
            SubElement(group, "use", {"xlink:href": f"#{name}", "x": f"{x:.1f}", "y": f"{y:.1f}"})


@dataclass(frozen=True)
class Sketch:
    """A plot's drawing, which is quick to take. `finished` makes the SVG, and any thread may call it."""

    svg: str
    area: QRectF  # inside the axes
    markers: dict[str, Markers]  # by their flag's name

    @staticmethod
    def of(plot: Plot) -> Sketch:
        view = plot.view
        area = view.mapRectToScene(view.rect())
        scatters = [item for item in plot.scene().items() if isinstance(item, pg.ScatterPlotItem) and item.isVisible()]
        named = {f"marker{number}": item for number, item in enumerate(scatters)}
        flags = [_flag(name, view, depth, view.rect()) for name, depth in (("begin", -math.inf), ("end", math.inf))]
        for name, item in named.items():
            flags.append(_flag(name, item.parentItem(), item.zValue(), view.viewRect()))
            flags[-1].stackBefore(item)
            item.hide()
        try:
            svg = _painted(plot)
        finally:
            for item in scatters:
                item.show()
            for flag in flags:
                plot.scene().removeItem(flag)
        return Sketch(svg, area, {name: Markers.of(item, area) for name, item in named.items()})

    def finished(self) -> bytes:
        root = ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", _NOT_XML.sub("\ufffd", self.svg), count=1))
        for image in root.iter("image"):  # some programs know the link only by its usual prefix
            image.set("xlink:href", image.attrib.pop(f"{{{_NAMESPACES['xmlns:xlink']}}}href"))
        root.attrib = _NAMESPACES | {name: root.attrib[name] for name in ("width", "height", "viewBox")}
        page = into = root[-1]
        groups, page[:] = [group for group in page if len(group)], []
        for group in groups:
            _, is_flag, name = (group[-1].text or "").partition(_FLAG)
            if not is_flag:
                _apply_transform(group)
                _offer_other_fonts(group)
                into.append(group)
            elif name in self.markers:
                self.markers[name].draw(SubElement(into, "g"), name)
            else:
                into = self._clipped(page) if name == "begin" else page
        content: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
        return content

    def _clipped(self, page: Element) -> Element:
        area = self.area
        box = {"x": area.x(), "y": area.y(), "width": area.width(), "height": area.height()}
        SubElement(SubElement(page, "clipPath", id="axes"), "rect", {name: f"{box[name]:g}" for name in box})
        return SubElement(page, "g", {"clip-path": "url(#axes)"})


def _flag(name: str, parent: QGraphicsItem, depth: float, view: QRectF) -> QGraphicsItem:
    flag = QGraphicsSimpleTextItem(_FLAG + name, parent)
    flag.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
    flag.setPos(view.center())
    flag.setZValue(depth)
    return flag


def _painted(plot: Plot) -> str:
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setResolution(plot.logicalDpiX())  # or the axes come out at another scale than the data
    generator.setSize(plot.viewport().size())
    generator.setViewBox(plot.viewport().rect())
    generator.setTitle(plot.name)
    generator.setDescription("")
    with QPainter(generator) as painter:
        plot.render(painter, QRectF(plot.viewport().rect()), plot.viewport().rect())
    return bytes(buffer.data().data()).decode()


def _offer_other_fonts(group: Element) -> None:
    for element in group.iter():
        if family := element.get("font-family"):
            element.set("font-family", f"'{family}', sans-serif")


def _apply_transform(group: Element) -> None:
    """Move outlines into the page's own coordinates, where a stroke's width means what it says."""
    fixed = [child for child in group if child.attrib.pop("vector-effect", "") == "non-scaling-stroke"]
    if not fixed:
        return
    transform = group.attrib.pop("transform")
    matrix = QTransform(*map(float, transform.removeprefix("matrix(").removesuffix(")").split(",")))

    def moved(point: re.Match[str]) -> str:
        mapped = matrix.map(QPointF(float(point[1]), float(point[2])))
        return f"{mapped.x():.2f},{mapped.y():.2f}"

    for child in group:
        if child in fixed and child.tag == "rect":
            x, y, width, height = (float(child.attrib.pop(name)) for name in ("x", "y", "width", "height"))
            child.tag = "polygon"
            child.set("points", f"{x},{y} {x + width},{y} {x + width},{y + height} {x},{y + height}")
        if child in fixed and (name := next((name for name in ("d", "points") if name in child.attrib), None)):
            child.set(name, _POINT.sub(moved, child.attrib[name]))
        else:
            child.set("transform", transform)
