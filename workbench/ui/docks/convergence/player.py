"""Play, step and scrub through the frames of a fit."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap, QPolygonF
from PySide6.QtWidgets import QSlider, QWidget

from algorithms.base.traces import Frame
from workbench.ui import theme
from workbench.ui.widgets import button, enable, explained, row

DURATION, SHORTEST_STEP, LONGEST_STEP = 8000, 60, 500  # ms
ICON_SIZE = 12
_SHAPES = {
    "Play": [[(2, 1), (11, 6), (2, 11)]],
    "Pause": [[(2, 1), (5, 1), (5, 11), (2, 11)], [(7, 1), (10, 1), (10, 11), (7, 11)]],
    "Step back": [[(10, 2), (4, 6), (10, 10)], [(2, 2), (4, 2), (4, 10), (2, 10)]],
    "Step on": [[(2, 2), (8, 6), (2, 10)], [(8, 2), (10, 2), (10, 10), (8, 10)]],
}


class Player(QWidget):
    """The replay controls. The slider has a place for each frame, and a last one for the rule itself."""

    sought = Signal(object)  # a frame, or None for the rule

    def __init__(self) -> None:
        super().__init__()
        self.frames: Sequence[Frame] = ()
        self.slider = explained(
            QSlider(Qt.Orientation.Horizontal),
            "Show a step of the fit in the other plots. The right end is the finished rule.",
        )
        self.slider.setAccessibleName("Step of the fit")
        self.slider.setMaximum(0)
        self.slider.valueChanged.connect(self._seek)
        self.slider.sliderPressed.connect(self.pause)
        self.back = button("Step back", "Show the step before.", lambda: self.step(-1), "quiet")
        self.play = button("Play", "Replay the fit in the other plots, or pause it.", self._toggle, "quiet")
        self.on = button("Step on", "Show the next step.", lambda: self.step(1), "quiet")
        self._timer = QTimer(self)
        self._timer.timeout.connect(lambda: self.slider.setValue(self.slider.value() + 1))
        self.setLayout(row(self.back, self.play, self.on, self.slider, margin=(6, 0, 12, 2), spacing=2))
        self._show_buttons()

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def show_frames(self, frames: Sequence[Frame], shown: Frame | None) -> None:
        self.frames = sorted(frames, key=lambda frame: frame.step)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(frames))
            self.slider.setValue(next((i for i, frame in enumerate(self.frames) if frame is shown), len(frames)))
        if shown is None:
            self._timer.stop()
        self._show_buttons()

    def go_to(self, step: float) -> None:
        """The frame nearest to this x on its chart."""
        self.pause()
        self.slider.setValue(min(range(len(self.frames)), key=lambda index: abs(self.frames[index].step - step)))

    def step(self, by: int) -> None:
        self.pause()
        self.slider.setValue((max(self.slider.value() + by, 0)) % (len(self.frames) + 1))

    def pause(self) -> None:
        self._timer.stop()
        self._show_buttons()

    def _toggle(self) -> None:
        if self.playing:
            self.pause()
            return
        if self.slider.value() == len(self.frames):
            self.slider.setValue(0)
        self._timer.start(min(max(DURATION // len(self.frames), SHORTEST_STEP), LONGEST_STEP))
        self._show_buttons()

    def _seek(self, index: int) -> None:
        self.sought.emit(self.frames[index] if index < len(self.frames) else None)

    def _show_buttons(self) -> None:
        self.play.setText("Pause" if self.playing else "Play")
        for control in (self.back, self.play, self.on):
            control.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
            control.setIcon(_icon(control.text(), theme.current()))
        for part in (self.back, self.play, self.on, self.slider):
            enable(part, "" if self.frames else "The steps can be replayed once the fit has ended.")


@functools.cache
def _icon(name: str, colours: theme.Theme) -> QIcon:
    icon = QIcon()
    for mode, colour in ((QIcon.Mode.Normal, colours.accent), (QIcon.Mode.Disabled, colours.line)):
        pixmap = QPixmap(4 * ICON_SIZE, 4 * ICON_SIZE)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            for corners in _SHAPES[name]:
                painter.drawPolygon(QPolygonF([QPointF(4 * x, 4 * y) for x, y in corners]))
        icon.addPixmap(pixmap, mode)
    return icon
