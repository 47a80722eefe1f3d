"""Helper processes give what this process would, and their failures lose nothing."""

import os
import sys
import time
from functools import partial

import numpy as np
import psutil
import pytest

from algorithms.api import labelled_sample
from algorithms.assess.validation import hold_out
from algorithms.base import blocks, helpers, workers
from algorithms.base.errors import Cancelled, InputError
from algorithms.base.helpers import Errands
from algorithms.base.monitor import Monitor
from algorithms.base.workers import start_worker
from algorithms.expressions.tables import features_of
from algorithms.methods import METHODS
from algorithms.rules.fits import Context
from algorithms.rules.training import check_classes
from algorithms.stakes import Stakes


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(blocks, "CORES", 2)


def left_to_the_helpers(calls):
    errands = Errands(calls, Monitor())
    deadline = time.monotonic() + 120
    while not all(future.done() for future in errands._futures) and time.monotonic() < deadline:
        time.sleep(0.01)
    return errands


class Fatal:
    """Ends any process that unpacks it."""

    def __reduce__(self):
        return os._exit, (1,)

    def __call__(self):
        return "made here"


def test_calls_are_made_elsewhere_and_those_that_fail_there_are_made_here():
    before, fatal, local, after = left_to_the_helpers([os.getpid, Fatal(), lambda: "cannot be sent", os.getpid])
    assert os.getpid() not in (before, after)
    assert (fatal, local) == ("made here", "cannot be sent")


def test_an_error_reaches_the_caller():
    with pytest.raises(InputError, match="only one class"):
        list(left_to_the_helpers([partial(check_classes, ("PASS",))]))


def test_cancel_does_not_wait_for_a_helper():
    monitor = Monitor()
    errands = Errands([partial(time.sleep, 0.2)] * 50, monitor)
    monitor.cancel()
    with pytest.raises(Cancelled):
        list(errands)


def until_stopped(monitor, started):
    started.write_text(str(os.getpid()))
    for _ in range(6000):
        monitor.quiet().check()
        time.sleep(0.01)


def test_cancel_stops_the_call_and_keeps_the_helper(tmp_path):
    monitor, started = Monitor(), tmp_path / "started"
    (future,) = Errands([partial(until_stopped, monitor, started)], monitor)._futures
    while not (started.exists() or future.done()):
        time.sleep(0.01)
    monitor.cancel()
    assert isinstance(future.exception(120), Cancelled)
    assert psutil.pid_exists(int(started.read_text()))


def test_a_busy_helper_ends_with_its_parent(tmp_path):
    with start_worker(helpers.__name__, "") as helper:
        helpers._send(helpers._packed(partial(until_stopped, Monitor(), tmp_path / "started")), helper.stdin)
        assert helpers._received(helper.stdout, Monitor()) == (helpers._ASKS,)
        helpers._send(helpers._packed(False), helper.stdin)
        helper.stdin.close()  # all that it can see of its parent's death
        helper.wait(30)


def test_another_frozen_program_is_never_started_again(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(workers, "answers_flags", False)
    with pytest.raises(InputError, match="frozen program"):
        start_worker(helpers.__name__, "--search-worker")


def test_folds_give_the_same_evidence_in_a_helper(monkeypatch):
    X = np.random.default_rng(0).normal(size=(150, 3))
    sample, _ = labelled_sample(X, X[:, 0] + X[:, 1] ** 2 > 1, features_of(X, 3), monitor=Monitor())
    context = Context(Stakes().policy(sample.classes, sample.counts), Monitor())
    learner = METHODS["auto"].learner({"rules": "curved"})
    here = hold_out(sample, learner, context).evidence.log_densities
    sent = []
    monkeypatch.setattr(helpers, "LEAST_VALUES", 0)
    monkeypatch.setattr(
        "algorithms.assess.validation.Errands", lambda calls, _: sent.append(left_to_the_helpers(calls)) or sent[0]
    )
    np.testing.assert_allclose(hold_out(sample, learner, context).evidence.log_densities, here, rtol=1e-9)
    assert all(future.result()[0] for future in sent[0]._futures)
