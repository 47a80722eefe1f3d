"""The Tab key follows the reading order. Qt's own order is that in which the widgets happened to be made."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cmp_to_key

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget


def tab_stops(widget: QWidget) -> Iterator[QWidget]:
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.focusProxy() is None:
        yield widget
        return
    children = [child for child in widget.children() if isinstance(child, QWidget)]
    usable = [child for child in children if child.isVisible() and child.isEnabled() and not child.isWindow()]
    for child in sorted(usable, key=cmp_to_key(_reading_order)):
        yield from tab_stops(child)


def move_focus(window: QWidget, forward: bool) -> bool:
    """Move the focus to the next or the previous control. It serves a window's `focusNextPrevChild`."""
    stops, focus = list(tab_stops(window))[:: 1 if forward else -1], window.focusWidget()
    here = [index for index, stop in enumerate(stops) if focus and (stop is focus or stop.isAncestorOf(focus))]
    if stops:
        reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
        stops[(here[0] + 1) % len(stops) if here else 0].setFocus(reason)
    return bool(stops)


def _reading_order(one: QWidget, other: QWidget) -> int:
    a, b = one.geometry(), other.geometry()
    side_by_side = a.top() < b.center().y() < a.bottom() or b.top() < a.center().y() < b.bottom()
    return a.left() - b.left() if side_by_side else a.top() - b.top()
