"""Taking a plot away: as PNG, as SVG, on the clipboard, or as its numbers."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRectF
from PySide6.QtGui import QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from workbench import atomic
from workbench.data.dataset import Dataset
from workbench.data.writing import save
from workbench.ui.file_dialogs import ask_save_path
from workbench.ui.hub import Hub
from workbench.ui.plots.plot import Plot
from workbench.ui.widgets import add_action, popup_menu

SHARPNESS = 2


def as_image(plot: Plot) -> QImage:
    image = QImage(plot.viewport().size() * SHARPNESS, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(SHARPNESS)
    image.setDotsPerMeterX(round(plot.logicalDpiX() / 0.0254))
    image.setDotsPerMeterY(round(plot.logicalDpiY() / 0.0254))
    _render(plot, image)
    return image


def as_png(plot: Plot) -> bytes:
    buffer = QBuffer()
    as_image(plot).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def as_svg(plot: Plot) -> bytes:
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setResolution(plot.logicalDpiX())  # or the axes come out at another scale than the data
    generator.setSize(plot.viewport().size())
    generator.setViewBox(plot.viewport().rect())
    generator.setTitle(plot.name)
    generator.setDescription("")
    _render(plot, generator)
    return bytes(buffer.data().data())


def show_menu(plot: Plot, hub: Hub, place: QPoint) -> None:
    def save_picture(path: Path) -> None:
        content = as_svg(plot) if path.suffix.lower() == ".svg" else as_png(plot)
        hub.save(path, lambda _: atomic.write_bytes(path, content))

    def save_numbers(path: Path) -> None:
        numbers = plot.numbers
        hub.save(path, lambda monitor: save(Dataset(plot.name, tuple(numbers())), path, monitor))

    menu, stem = popup_menu(plot), plot.name.lower().replace(" ", "-")
    empty = "There is no plot yet." if plot.message else ""
    for text, help, run in (
        ("&Reset view", "Show all of it again. A double click or Home does the same.", plot.reset_view),
        ("&Copy picture", "Put it on the clipboard.", lambda: QApplication.clipboard().setImage(as_image(plot))),
        ("Save as &PNG…", "Save the picture.", lambda: ask_save_path(plot, f"{stem}.png", save_picture)),
        ("Save as &SVG…", "Save it as a drawing.", lambda: ask_save_path(plot, f"{stem}.svg", save_picture)),
        ("Save &numbers…", "Save what is plotted as CSV.", lambda: ask_save_path(plot, f"{stem}.csv", save_numbers)),
    ):
        add_action(menu, text, help, run, empty)
    menu.popup(place)


def _render(plot: Plot, device: QPaintDevice) -> None:
    with QPainter(device) as painter:
        plot.render(painter, QRectF(plot.viewport().rect()), plot.viewport().rect())
