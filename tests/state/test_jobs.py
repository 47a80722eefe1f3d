import threading

import pytest

from algorithms import InputError


def test_a_newer_job_drops_the_older_result(desk):
    started, gate, results = threading.Event(), threading.Event(), []
    old = desk.session.jobs.start("a", lambda _: started.set() or (gate.wait() and "old"), results.append)
    assert started.wait(60)  # or it would be dropped before it had a result
    desk.session.jobs.start("a", lambda _: "new", results.append)
    desk.settle()
    gate.set()
    desk.inbox.get(timeout=60)()
    assert results == ["new"]
    assert old.cancelled


def test_a_queue_finishes_the_running_job_and_then_only_the_newest(desk):
    gate, results = threading.Event(), []
    for value in range(4):
        desk.session.jobs.start("a", lambda _, value=value: gate.wait() and value, results.append, queue=True)
    gate.set()
    desk.settle()
    assert results == [0, 3]


def test_cancel_stops_only_what_the_status_bar_shows(desk):
    gate, events, jobs = threading.Event(), [], desk.session.jobs
    jobs.start("loud", lambda _: gate.wait(), events.append, stopped=lambda: events.append("stopped"), stage="Fitting")
    jobs.start("silent", lambda _: gate.wait() and "drawn", events.append)
    assert jobs.progress == ("Fitting", None)
    jobs.cancel()
    assert jobs.progress is None
    gate.set()
    desk.settle()
    assert events == ["stopped", "drawn"]


def test_bad_input_is_a_refusal_and_a_fault_is_raised(desk):
    def refuse(_):
        raise InputError("No.")

    desk.session.jobs.start("a", refuse, print)
    desk.settle()
    assert desk.refusals == ["No."]
    desk.session.jobs.start("a", lambda _: 1 / 0, print)
    with pytest.raises(ZeroDivisionError):
        desk.settle()
