"""The window inside its real event loop, with a heartbeat that notices every stall."""

import itertools
import os
import sys
import time

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from tests.driving import show_small
from workbench.app import prepare
from workbench.ui.upkeep import Collector
from workbench.ui.window import Window

STALL = 100  # ms


class Frames(QObject):
    def __init__(self, widget):
        super().__init__()
        self.count = 0
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


class Bench:
    def __init__(self):
        self.application = QApplication([])
        prepare(self.application)
        self.collector, self.window, self.missed = Collector(), Window(), 0
        self.session = self.window.session
        show_small(self.window)

    def run(self, until, each_beat=None):
        """Seconds until the condition held, and the longest wait between two beats.

        `own_work` is then the GUI thread's most processor time between two. Other programs barely sway it.
        """
        loop, heart = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        beats, own = [time.perf_counter()], [time.thread_time()]

        def beat():
            beats.append(time.perf_counter())
            own.append(time.thread_time())
            if each_beat:
                each_beat(beats[-1] - beats[0])
            if until():
                loop.quit()

        heart.timeout.connect(beat)
        heart.start()
        loop.exec()
        heart.stop()
        self.own_work, stall = (max(b - a for a, b in itertools.pairwise(times)) for times in (own, beats))
        return beats[-1] - beats[0], stall

    def act(self, action, until=None):
        """Do something from within the loop, and go on until the window has been at rest for three beats."""
        pending, calm = [action], [0]

        def over():
            calm[0] = calm[0] + 1 if self.window.hub.at_rest else 0
            return until() if until else calm[0] > 3

        return self.run(over, lambda _: pending and pending.pop()())

    def drag(self, widget, move, seconds=2.0):
        """Frames a second that `widget` paints while `move` is called, as by a mouse, with a phase from 0 to 1."""
        frames, last = Frames(widget), [-1.0]

        def step(now):
            if now - last[0] >= 1 / 125:
                last[0] = now
                move(abs(now / seconds * 2 - 1))

        took, stall = self.run(lambda: last[0] >= seconds, step)
        widget.removeEventFilter(frames)
        return frames.count / took, stall

    def panel(self, title):
        self.act(self.window.workspace.docks[title].bring_up)
        return self.window.workspace.docks[title].panel

    def report(self, name, value, unit, most=None, least=None, remark=""):
        holds = (most is None or value <= most) and (least is None or value >= least)
        budget = f"at most {most}" if most else f"at least {least}" if least else ""
        self.missed += not holds
        print(f"  {name:44}{value:9.2f} {unit:4}{budget:14}{'' if holds else 'MISSED':8}{remark}", flush=True)

    def stall(self, name, action, until=None):
        took, stall = self.act(action, until)
        remark = f"{1000 * self.own_work:.0f} ms of own work; done in {took:.2f} s"
        self.report(f"stall: {name}", 1000 * stall, "ms", most=STALL, remark=remark)

    def finish(self):
        self.window.hub.close()
        sys.stdout.flush()
        os._exit(int(self.missed > 0))
