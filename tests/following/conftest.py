import time

import pytest

from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Input
from workbench.data.following import Follower, Wanted
from workbench.data.matching import matched
from workbench.data.options import GUESS


class Watcher:
    """A follower with a clock that the test moves, and the cells that it has handed out."""

    def __init__(self, path, tests=("U", "I"), options=GUESS):
        self.waited, self.pieces = 0, []
        inputs = [Input(name) for name in tests]
        wanted = Wanted(lambda _: options, lambda table: matched(table, inputs), dict.fromkeys(tests, ""))
        self.follower = Follower([path], wanted, clock=lambda: time.time() + self.waited)

    def look(self, after=0):
        self.waited += after
        self.pieces += self.follower.look(Monitor())
        return self

    def cells(self, name="Serial"):
        return [cell for piece in self.pieces for cell in piece.column(name).text()]


@pytest.fixture
def watch():
    return Watcher
