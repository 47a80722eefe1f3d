from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from tests.driving import generated
from tests.reports import pixels
from tests.user import User
from workbench.analysis.settings import Settings
from workbench.ui.plots.pictures import as_image, as_png
from workbench.ui.plots.svg import Sketch

DOCKS = ("Projection", "Decision regions", "Threshold", "Convergence")


@pytest.fixture
def user(window):
    window.session.put("Open", generated("moons", 300, settings=Settings(method="qda")))
    user = User(window)
    user.rest()
    return user


def coarse(image, size):
    """Blurred, so that only what the eye would notice differs."""
    return pixels(image.scaled(size / 6, mode=Qt.TransformationMode.SmoothTransformation))


def drawn(svg, size):
    image = QImage(size, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.magenta)
    with QPainter(image) as painter:
        # Qt's renderer knows no clipping, which the test below covers.
        QSvgRenderer(svg).render(painter)
    return image


def test_png_and_svg_match_the_window_and_leave_it_as_it_was(user):
    for title in DOCKS:
        plot = user.panel(title).plot
        size, before = plot.viewport().size(), plot.viewport().grab().toImage()
        png, svg = QImage.fromData(as_png(as_image(plot))), Sketch.of(plot).finished()
        assert png.size() == size * 2
        assert np.abs(coarse(png, size) - coarse(before, size)).mean() < 1.5, title
        inside = plot.view.sceneBoundingRect().toRect().adjusted(2, 2, -2, -2)
        pair = [coarse(image.copy(inside), inside.size()) for image in (drawn(svg, size), before)]
        # The window puts a marker on whole pixels. Without its markers or its shading, a plot is off by all its ink.
        assert np.abs(pair[0] - pair[1]).mean() < 0.3 * (255 - pair[1]).mean(), title
        assert plot.viewport().grab().toImage() == before, title


def test_an_svg_has_each_row_once_clips_to_its_axes_and_keeps_names_as_text(user):
    plot = user.panel("Projection").plot
    plot.describe("<script>&\x01 Годен")
    svg = Sketch.of(plot).finished()
    root = ElementTree.fromstring(svg)
    (clipped,) = root.iterfind(".//*[@clip-path]")
    assert 300 <= len(clipped.findall(".//{*}use")) <= 304  # and the centres of the classes
    assert {"<script>&\ufffd", "Годен"} <= set(" ".join(root.itertext()).split())
    assert "Годен" not in "".join(clipped.itertext())
    assert b"vector-effect" not in svg


@pytest.mark.parametrize(("entry", "name", "start"), [("PNG", "a.png", b"\x89PNG"), ("SVG", "a.svg", b"<?xml")])
def test_the_menu_saves_them(user, tmp_path, entry, name, start):
    plot = user.panel("Threshold").plot
    plot.menu_wanted.emit(plot.rect().center())
    menu = QApplication.activePopupWidget()
    next(action for action in menu.actions() if entry in action.text()).trigger()
    menu.close()
    assert user.name_file(tmp_path / name).read_bytes().startswith(start)


def test_a_plot_is_saved_as_the_kind_that_was_asked_for_whatever_the_names(window, tmp_path):
    path, user = tmp_path / "parts.csv", User(window)
    path.write_text("series,Result\n" + "".join(f"{n * 7 % 11 / 9 + n % 2},{'AB'[n % 2]}\n" for n in range(60)))
    entry = user.drop(path).entry
    user.session.edit("Role", entry.edits.with_role("series", "feature"))
    user.rest()
    for title in ("&SVG", "&numbers"):
        user.panel("Threshold").plot.menu_wanted.emit(window.pos())
        menu = QApplication.activePopupWidget()
        next(action for action in menu.actions() if title in action.text()).trigger()
        menu.close()
        user.name_file(tmp_path / "lot 4.2")
    assert ElementTree.parse(tmp_path / "lot 4.2.svg").getroot().tag.endswith("svg")
    assert (tmp_path / "lot 4.2.csv").read_text(encoding="utf-8").splitlines()[0].count("series") == 2
