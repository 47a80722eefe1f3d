"""Vibration: the bands that tell one bearing fault from another, as C for a microcontroller."""

import re
import subprocess

import numpy as np
import pytest
import scipy.io
from PySide6.QtWidgets import QApplication

from tests.export.runners import compiled
from tests.jobs.steps import plain

BAND = re.compile(r"(\w\w_time): RMS, [\d.]+ to [\d.]+ kHz")
MAIN = """
#include <stdio.h>
#include "@.h"
int main(void)
{
    static float values[#_FEATURES];
    while (fread(values, sizeof values, 1, stdin)) {
        int decision = @_decide(values).decision;
        puts(decision < 0 ? "none" : @_class_names[decision]);
    }
    return @_self_test();
}
"""


@pytest.fixture
def recordings(shared):
    return shared / "jobs" / "bearings"


def knows_each_fault(folder, recordings):
    """The code, in single precision, on raw windows that start elsewhere than those that it learnt from."""
    (header,) = folder.glob("*.h")
    text, name = header.read_text(encoding="utf-8"), header.stem
    assert "double" not in text and "samples, at 12,000 Hz" in text and len(text) < 5000
    program = compiled(folder, MAIN.replace("@", name).replace("#_", f"{name.upper()}_"), "-Wdouble-promotion")
    channels = re.findall(r"/\* (\w+): the first of 2,048 samples", text)
    for path in recordings.glob("*.mat"):
        arrays = {key[-7:]: values for key, values in scipy.io.loadmat(path).items()}
        windows = np.hstack([arrays[channel][1000:][: 50 * 2048].reshape(50, -1) for channel in channels])
        ran = subprocess.run([program], input=windows.astype(np.float32).tobytes(), capture_output=True, check=True)
        assert ran.stdout.decode().split() == [path.stem[:-2]] * 50


def can_be_signed(report):
    assert BAND.search(report.facts["It reads"]) and "0% wrong" in report.text
    assert not re.search(r"_time t\d|2,?046 features", report.text)  # no picture is of single samples


def test_in_the_window(user, recordings):
    user.drop(recordings)
    assert "Give the sample rate" in user.result and QApplication.activeModalWidget() is None
    user.type(user.panel("Data").steps.rate, "12 kHz")
    band = BAND.search(plain(user.result))[0]
    assert "0% wrong" in user.result and band in [name for name, *_ in user.panel("Waveforms").spectrum.marked]
    knows_each_fault(user.export("c-float"), recordings)
    can_be_signed(user.report())


def test_on_the_command_line(terminal, recordings):
    assert "--rate" in terminal.run("inspect", recordings)
    said, report = terminal.fit(recordings, "--rate", 12000)
    assert BAND.search(said)
    can_be_signed(report)
    knows_each_fault(terminal.export("c-float"), recordings)
