"""Excel shows µ and Ω in a CSV file only if it starts with a byte-order mark."""

import codecs

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu

from tests.driving import settle
from workbench.data.reading import read
from workbench.data.writing import save
from workbench.ui.plots import pictures
from workbench.ui.plots.plot import Plot


def test_the_window_marks_its_csv_files_and_python_does_not(window, tmp_path, monkeypatch, no_search):
    rows = [f"{n % 7 + 5 * (n % 2) + n / 99},{('gut', 'mäßig')[n % 2]}" for n in range(60)]
    (source := tmp_path / "lot.csv").write_text("\n".join(["R [µΩ],Class", *rows]), encoding="utf-8")
    window.opener.open_paths([source])
    settle(window.hub)
    (out := tmp_path / "out").mkdir()
    window.data_commands.save_data(out / "data.csv")
    window.data_commands.save_decisions(out / "decisions.csv")
    monkeypatch.setattr(pictures, "ask_save_path", lambda _, name, then, **__: then(out / "numbers.csv"))
    plot = next(plot for plot in window.findChildren(Plot) if plot.isVisible() and not plot.message)
    pictures.show_menu(plot, window.hub, QPoint())
    menu = plot.findChildren(QMenu)[-1]
    menu.actions()[-1].trigger()
    menu.close()
    settle(window.hub)
    assert [path.read_bytes()[:3] for path in out.iterdir()] == [codecs.BOM_UTF8] * 3
    save(read(out / "data.csv"), tmp_path / "plain.csv")
    assert (tmp_path / "plain.csv").read_bytes() == (out / "data.csv").read_bytes()[3:]
    assert (tmp_path / "plain.csv").read_text(encoding="utf-8").startswith("R [µΩ],Class\n")
