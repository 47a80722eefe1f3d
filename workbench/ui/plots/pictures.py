"""Saving a plot: as PNG, as SVG, on the clipboard, or as its numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QPoint, QRectF
from PySide6.QtGui import QImage, QPainter, QPen
from PySide6.QtWidgets import QApplication

from algorithms.base.monitor import Monitor
from workbench import atomic
from workbench.data.columns import uniquely_named
from workbench.data.dataset import Dataset
from workbench.data.writing import save
from workbench.ui.file_dialogs import ask_save_path
from workbench.ui.hub import Hub
from workbench.ui.plots.plot import Plot
from workbench.ui.plots.svg import Sketch
from workbench.ui.widgets import add_action, popup_menu

SHARPNESS = 2


def as_image(plot: Plot) -> QImage:
    image = QImage(plot.viewport().size() * SHARPNESS, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(SHARPNESS)
    image.setDotsPerMeterX(round(plot.logicalDpiX() / 0.0254))
    image.setDotsPerMeterY(round(plot.logicalDpiY() / 0.0254))
    with _sharpened(plot), QPainter(image) as painter:
        plot.render(painter, QRectF(plot.viewport().rect()), plot.viewport().rect())
    return image


def as_png(image: QImage) -> bytes:
    """The image as the bytes of a PNG file. Any thread may call it."""
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def show_menu(plot: Plot, hub: Hub, place: QPoint) -> None:
    def save_picture(path: Path) -> None:
        content = Sketch.of(plot).finished if path.suffix.lower() == ".svg" else partial(as_png, as_image(plot))
        hub.save(path, lambda _: atomic.write_bytes(path, content()))

    def save_numbers(path: Path) -> None:
        name, numbers = plot.name, plot.numbers

        def write(monitor: Monitor) -> None:  # a measurement may itself be called "row" or "series"
            save(Dataset(name, tuple(uniquely_named(numbers()))), path, monitor, for_excel=True)

        hub.save(path, write)

    def ask(suffix: str, then: Callable[[Path], None]) -> None:
        ask_save_path(plot, plot.name.lower().replace(" ", "-") + suffix, then, only_ending=True)

    menu = popup_menu(plot)
    empty = "There is no plot yet." if plot.message else ""
    for text, help, run in (
        ("&Reset view", "Show all of it again. A double click or Home does the same.", plot.reset_view),
        ("&Copy picture", "Put it on the clipboard.", lambda: QApplication.clipboard().setImage(as_image(plot))),
        ("Save as &PNG…", "Save the picture.", lambda: ask(".png", save_picture)),
        ("Save as &SVG…", "Save it as a drawing.", lambda: ask(".svg", save_picture)),
        ("Save &numbers…", "Save what is plotted as CSV.", lambda: ask(".csv", save_numbers)),
    ):
        add_action(menu, text, help, run, empty)
    menu.popup(place)


@contextmanager
def _sharpened(plot: Plot) -> Iterator[None]:
    """Scale up pens and markers within the block. They are sized in device pixels, and would come out thin."""
    ratio, restorers = plot.devicePixelRatioF(), list[Callable[[], object]]()
    for item in plot.scene().items():
        if isinstance(item, pg.PlotCurveItem | pg.ScatterPlotItem | pg.InfiniteLine):
            pen = item.pen if isinstance(item, pg.InfiniteLine) else item.opts["pen"]
            restorers.append(partial(_set_look, item, pen, ratio))
            wide = pen and QPen(pen)
            if wide:
                wide.setWidthF(pen.widthF() * SHARPNESS / ratio)
            _set_look(item, wide, SHARPNESS)
    try:
        yield
    finally:
        for restore in restorers:
            restore()


def _set_look(item: Any, pen: QPen | None, ratio: float) -> None:
    if isinstance(item, pg.ScatterPlotItem):
        item.fragmentAtlas.setDevicePixelRatio(ratio)
        item.fragmentAtlas.clear()
    item.setPen(pen)
