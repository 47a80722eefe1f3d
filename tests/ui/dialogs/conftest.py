import pytest
from PySide6.QtWidgets import QWidget

from tests.driving import settle, spin


@pytest.fixture
def show(hub):
    """Opens a dialog as the window does, and waits until it has filled in."""
    parent = QWidget()
    parent.show()

    def show(kind, *arguments, wait=True):
        dialog = kind(hub, parent, *arguments)
        dialog.open()
        if wait:
            settle(hub)
            assert dialog.width() <= 1366 - 40 and dialog.height() <= 768 - 90
        return dialog

    yield show
    parent.deleteLater()
    spin()


@pytest.fixture
def hostile(tmp_path):
    """A file whose names look like markup or shortcuts, and its names."""
    names = ['say "hi"', "<script>alert(1)</script>", "R&D <b>x</b>", "Напряжение"]
    classes = ["<i>ok</i>", "брак & co"]
    heading = ",".join('"{}"'.format(name.replace('"', '""')) for name in [*names, "two\nlines", "Result"])
    rows = [
        ",".join([*(f"{(i * step) % 17 / 7 + 3 * (i % 2):.3f}" for step in (2, 3, 5, 7, 11)), classes[i % 2]])
        for i in range(80)
    ]
    path = tmp_path / "a&b 'x'.csv"
    path.write_text("\n".join([heading, *rows]), encoding="utf-8")
    return path, names, classes
