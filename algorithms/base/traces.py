"""What a fit leaves for the Convergence dock: curves and replayable steps, in bounded memory."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import Generic, TypeVar

MOST_POINTS = 512
MOST_FRAMES = 128
MOST_CURVES = 48

T = TypeVar("T")


@dataclass(frozen=True)
class Chart:
    """One pair of axes. Runs of different methods are overlaid on charts with the same title."""

    title: str
    x_label: str
    y_label: str
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True)
class Trace:
    """One named series of points on a chart of a fit's progress."""

    chart: Chart
    name: str
    points: tuple[tuple[float, float], ...]
    reference: bool = False  # a level to compare with, such as the batch answer
    chosen: float | None = None  # the x that the search settled on


@dataclass(frozen=True)
class Frame:
    """The model as it stood at `step`, which is an x on `chart`."""

    chart: Chart
    step: float
    caption: str
    model: object  # in the form that the method's finished model has


class _Thinned(Generic[T]):
    """Evenly spaced items of an endless series, always with the first and the newest."""

    def __init__(self, most: int) -> None:
        self._most, self._stride, self._seen = most, 1, 0
        self._kept: list[T] = []
        self._newest: list[T] = []

    def add(self, item: T) -> None:
        if len(self._kept) == self._most:
            self._kept, self._stride = self._kept[::2], 2 * self._stride
        due = self._seen % self._stride == 0
        self._seen += 1
        self._newest = [] if due else [item]
        if due:
            self._kept.append(item)

    def items(self) -> tuple[T, ...]:
        return (*self._kept, *self._newest)


class Journal:
    """The curves and frames of a fit. The fit writes it, and any thread may read it meanwhile."""

    def __init__(self, recording: bool = True) -> None:
        self.recording = recording  # when false, a fit may skip work that only feeds the traces
        self._lock = threading.Lock()
        self._points: dict[tuple[Chart, str, bool], _Thinned[tuple[float, float]]] = {}
        self._chosen: dict[tuple[Chart, str], float] = {}
        self._frames: _Thinned[Frame] = _Thinned(MOST_FRAMES)

    def point(self, chart: Chart, name: str, x: float, y: float, *, reference: bool = False) -> None:
        if not self.recording:
            return
        key = (chart, name, reference)
        with self._lock:
            if key not in self._points:
                if sum(other == chart for other, _, _ in self._points) == MOST_CURVES:
                    return
                self._points[key] = _Thinned(MOST_POINTS)
            self._points[key].add((float(x), float(y)))

    def choose(self, chart: Chart, name: str, x: float) -> None:
        with self._lock:
            self._chosen[chart, name] = float(x)

    def frame(self, chart: Chart, step: float, caption: str, model: object) -> None:
        if self.recording:
            with self._lock:
                self._frames.add(Frame(chart, float(step), caption, model))

    def curves(self) -> tuple[Trace, ...]:
        with self._lock:
            return tuple(
                Trace(chart, name, points.items(), reference, self._chosen.get((chart, name)))
                for (chart, name, reference), points in self._points.items()
            )

    def frames(self) -> tuple[Frame, ...]:
        with self._lock:
            return self._frames.items()
