"""C in single precision: on this machine, for a Cortex-M, and on a simulated AVR."""

import re
import subprocess

import numpy as np
import pytest

import algorithms
from algorithms import Feature, InputError, Reason
from tests.export.rules import EVERY_RULE, ROWS, queries, rule_named
from tests.export.runners import GCC, by_c, by_product, needed, with_overloads
from workbench.cli import main
from workbench.export.rulefile import read_rule, stored
from workbench.export.targets import generate

AVR_MAIN = """
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include "stand_rule.h"
static void send(char mark) { while (!(UCSR0A & 1 << UDRE0)) {} UDR0 = mark; }
int main(void)
{
    int failures = stand_rule_self_test();
    UCSR0B = 1 << TXEN0;
    send('F'), send('='), send('0' + failures), send('\\n'), send(' '), send(' ');
    cli();
    sleep_mode();
}
"""


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def on_avr(kept, folder, dialect="-std=gnu99"):
    """The failed check rows on an ATmega328, the bytes of flash, and the remarks of the export."""
    code = generate(kept, "c-float", "stand")
    source, program = code.write(folder)[1], folder / "program.elf"
    (folder / "main.c").write_text(AVR_MAIN)
    output_of(
        needed("avr-gcc"), *GCC[2:], dialect, "-mmcu=atmega328p", "-Os", source, folder / "main.c", "-lm", "-o", program
    )
    text, data = map(int, output_of("avr-size", program).splitlines()[1].split()[:2])
    failures = re.search(r"F=(.)", output_of(needed("simavr"), "-m", "atmega328p", "-f", "16000000", program))[1]
    return int(failures), text + data, " ".join(code.remarks)


def counter(method):
    """A 10 MHz oscillator that is judged to a tenth of a hertz, where floats lie 1 Hz apart."""
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    X = np.column_stack([1e7 + 0.1 + 0.3 * y + 0.08 * rng.normal(size=300), rng.normal(size=300) + y])
    features = [Feature("Freq", "Hz"), Feature("U", "V")]
    if method == "least-squares":
        return algorithms.fit(method, X, 3 * (X[:, 0] - 1e7) + X[:, 1], features=features, target="T"), X
    return algorithms.fit(method, X, y, features=features), X


@pytest.mark.parametrize("name", EVERY_RULE)
def test_results_differ_only_within_rounding_of_a_boundary(name, tmp_path):
    kept = stored(rule_named(name))
    rows = with_overloads(queries(kept.rule, ROWS or 2000))
    given = np.where(rows == np.inf, 9.9e37, rows).astype(np.float32, order="C")
    expected, found = by_product(kept.rule, rows), by_c(kept, given, tmp_path, "c-float")
    differing = np.flatnonzero((np.array(found[:2]) != np.array(expected[:2])).any(axis=0))
    assert len(differing) <= len(rows) / 500
    for i in differing:
        nearby = rows[i] * (1 + 2e-6 * np.random.default_rng(0).uniform(-1, 1, (200, rows.shape[1])))
        assert (found[0][i], found[1][i]) in zip(*by_product(kept.rule, nearby)[:2], strict=True)
    judged = np.equal(found[1], "") & np.equal(expected[1], "")
    errors = abs(found[2] - expected[2])[judged]
    assert not judged.any() or np.quantile(errors / np.maximum(abs(expected[2][judged]), 1), 0.99) < 1e-3


@pytest.mark.parametrize("method", ["threshold", "qda", "least-squares"])
def test_a_reading_that_a_float_cannot_resolve_takes_an_offset(method, tmp_path):
    rule, X = counter(method)
    kept = stored(rule)
    code, rows = generate(kept, "c-float", "stand"), X[:, : len(kept.rule.inputs)]
    assert "#define STAND_RULE_OFFSET_FREQ (10000000)" in code.files["stand_rule.h"]
    assert "OFFSET_U" not in code.files["stand_rule.h"]
    assert "Freq [Hz]" in code.remarks[0] and "my_freq - STAND_RULE_OFFSET_FREQ" in code.example
    expected = by_product(kept.rule, rows)
    found = by_c(kept, (rows - [1e7, 0][: rows.shape[1]]).astype(np.float32, order="C"), tmp_path, "c-float")
    assert found[:2] == expected[:2]
    np.testing.assert_allclose(found[2], expected[2], atol=1e-4)


@pytest.mark.parametrize("name", EVERY_RULE)
def test_every_form_can_take_offsets(name):
    kept = stored(rule_named(name))
    rows, names = queries(kept.rule, 300)[21:], [each.name for each in kept.rule.inputs]
    offsets = {each: {"C_par": 4e-12, "f_res": 2e9}[each] for each in names if each in ("C_par", "f_res")}
    moved = kept.document.taking_offsets(offsets).unpack()[0]
    found, expected = by_product(moved, rows - [offsets.get(each, 0) for each in names]), by_product(kept.rule, rows)
    assert found[:2] == expected[:2]
    np.testing.assert_allclose(found[2], expected[2], atol=1e-6, rtol=1e-6)


def test_what_no_offset_can_save_is_refused():
    x = np.linspace(0, 1, 50)
    with pytest.raises(InputError, match=r"cannot hold .* put its prediction out"):
        generate(stored(algorithms.fit("least-squares", x, 1e7 + x + 0.01 * np.sin(99 * x))), "c-float", "stand")
    with pytest.raises(InputError, match="Float C cannot hold"):
        generate(stored(algorithms.fit("qda", 1e-50 * (x + 1), x > 0.5)), "c-float", "stand")


@pytest.mark.parametrize("name", ["warped mixtures", "categories"])
def test_a_cortex_m_build_has_no_double(name, tmp_path):
    code = generate(stored(rule_named(name)), "c-float", "stand")
    assert "double" not in "".join(code.files.values())
    flags = [*GCC[1:], "-Wdouble-promotion", "-mcpu=cortex-m0", "-mthumb", "-Os", "-c", "-o", tmp_path / "rule.o"]
    output_of(needed("arm-none-eabi-gcc"), *flags, code.write(tmp_path)[1])
    called = output_of("arm-none-eabi-nm", "-u", tmp_path / "rule.o").split()[1::2]
    assert "__aeabi_fmul" in called
    assert all(re.fullmatch(r"__aeabi_(f(?!2d)\w+|i2f|idiv\w*)|mem\w+|[a-z0-9]+f", symbol) for symbol in called), called


@pytest.mark.parametrize("name", ["two limits", "warped mixtures", "cubic"])
def test_an_avr_passes_the_self_test_in_about_the_flash_that_is_stated(name, tmp_path):
    failures, flash, remarks = on_avr(stored(rule_named(name)), tmp_path)
    assert failures == 0
    assert float(re.search(r"about (\S+) kB of flash", remarks)[1]) * 1000 == pytest.approx(flash, rel=0.25)


def test_the_stand_fits_an_avr(shared, tmp_path):
    path = tmp_path / "stand.json"
    arguments = ["--cost", "FAIL=50", "-o", str(path)]
    assert main(["fit", str(shared / "stand" / "stand.csv"), *arguments]) == 0
    failures, flash, _ = on_avr(read_rule(path), tmp_path, "-std=c99")
    assert failures == 0 and flash < 8000


def test_a_far_off_row_is_novel_even_where_a_float_overflows(tmp_path):
    rows = np.array([[1e20, 2.4e9, 5e-9]], np.float32)
    assert by_c(stored(rule_named("qda")), rows, tmp_path, "c-float")[1] == [Reason.NOVEL.text]
