import queue

import pytest

from workbench.state.session import Session


class Desk:
    """A session with no Qt. Results arrive only while the test pumps them."""

    def __init__(self):
        self.inbox, self.refusals, self.seen = queue.SimpleQueue(), [], []
        self.session = Session(self.inbox.put, lambda: self.seen.append(self.session.snapshot), self.refusals.append)

    def pump(self, until):
        while not until():
            self.inbox.get(timeout=120)()
        return self.session.snapshot

    def settle(self):
        return self.pump(lambda: self.session.jobs.idle)


@pytest.fixture
def desk():
    desk = Desk()
    yield desk
    desk.session.jobs.close()
