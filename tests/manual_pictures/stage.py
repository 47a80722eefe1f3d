"""Each picture is a scene, played in a fresh window."""

import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication

from tests.driving import show_small, spin
from tests.jobs.steps import Operator
from workbench.app import prepare
from workbench.state.document import Document
from workbench.ui.window import Window

DOCS = Path(__file__).parents[2] / "docs"
SCENES = {}


def scene(play):
    SCENES[play.__name__.replace("_", "-")] = play
    return play


def remake(name, folder):
    prepare(QApplication.instance() or QApplication([]))
    window = Window()
    show_small(window)
    with tempfile.TemporaryDirectory() as scratch:
        user = Operator(window, Path(scratch))
        user.command("theme-light")
        save_small(SCENES[name](user), path := folder / f"{name}.png")
        window.session.load(Document())
    window.close()
    window.deleteLater()
    spin()
    return path


def save_small(image, path):
    image = image.convertToFormat(QImage.Format.Format_RGB888)
    size, stride = image.size().toTuple(), image.bytesPerLine()
    picture = Image.frombytes("RGB", size, bytes(image.constBits()), "raw", "RGB", stride)
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE).save(path, optimize=True)


def grabbed(user, widget):
    user.rest()
    if focused := QApplication.focusWidget():
        focused.clearFocus()
    return widget.grab().toImage()


def tiled(images, across):
    width, height = images[0].size().toTuple()
    sheet = QImage(width * across, height * len(images) // across, QImage.Format.Format_RGB32)
    with QPainter(sheet) as painter:
        for index, image in enumerate(images):
            painter.drawImage(QPoint(index % across * width, index // across * height), image)
    return sheet


def alone(user, title, width, height):
    """That dock's panel at this size, with the other docks closed."""
    workspace, panel = user.window.workspace, user.panel(title)
    for dock in workspace.docks.values():
        dock.setVisible(dock.panel is panel)
    panel.setFixedSize(width, height)
    user.rest()
    return panel


def beside_result(user, title, height=480):
    """That dock and Result, at about the width of the manual's page."""
    workspace, panels = user.window.workspace, (user.panel(title), user.panel("Result"))
    for dock in workspace.all_docks:
        dock.setVisible(dock.panel in panels)
    panels[1].setFixedWidth(340)
    user.window.setMinimumSize(1, 1)
    workspace.setContentsMargins(6, 6, 6, 6)
    workspace.setFixedSize(900, height + 12)
    return grabbed(user, workspace)
