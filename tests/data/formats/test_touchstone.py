import numpy as np
import pytest

from algorithms.base.errors import InputError
from workbench.data.options import ReadOptions
from workbench.data.reading import read


def sweep(ports):
    """Three frequencies, each with a row of numbers, and those as lines of at most four pairs."""
    rows = np.random.default_rng(ports).uniform(0.01, 0.99, (3, 2 * ports**2)).round(4)
    width = 8 if ports < 3 else 2 * min(ports, 4)
    wrapped = ("\n ".join(" ".join(map(str, row[at : at + width])) for at in range(0, len(row), width)) for row in rows)
    return rows, "".join(f"{n + 1}.1 {lines} ! remark\n" for n, lines in enumerate(wrapped))


@pytest.mark.parametrize("ports", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("options", "unit", "first"),
    [("kHz S RI R 50", "kHz", "S11 real"), ("db r 75 MHZ", "MHz", "S11 level [dB]"), ("", "GHz", "S11 magnitude")],
)
def test_the_numbers_are_the_files_own(written, ports, options, unit, first):
    rows, lines = sweep(ports)
    dataset = read(written(f"! Messung für Los 7\n# {options}\n{lines}", f"dut.S{ports}P", "cp1252"))
    assert np.array_equal(dataset.matrix(dataset.names), np.c_[[1.1, 2.1, 3.1], rows])
    assert (dataset.columns[0].unit, dataset.columns[1].heading) == (unit, first)
    assert ports == 1 or dataset.names[3].startswith("S21" if ports == 2 else "S12")


def test_version_2_states_its_ports_and_their_order(written):
    rows, lines = sweep(2)
    head = "[Version] 2.0\n# Hz S RI R 50\n[Number of Ports] 2\n[Two-Port Data Order] 12_21\n[Network Data]\n"
    assert np.array_equal(read(written(f"{head}{lines}[End]\n", "dut.txt")).column("S12 real").values, rows[:, 2])


def test_the_noise_block_is_a_table_of_its_own(written):
    path = written(f"# GHz S MA R 50\n{sweep(2)[1]}1 0.7 0.6 69 0.38\n2 2.7 0.4 -33 0.4\n", "amplifier.s2p")
    assert read(path).rows == 3
    assert read(path, ReadOptions(table="Noise")).column("Minimum noise figure").values.tolist() == [0.7, 2.7]


def test_a_fault_is_named_by_its_line(written):
    with pytest.raises(InputError, match="line 3"):
        read(written("# GHz S MA R 50\n1 0.5 10\n2 0.5 ten\n3 0.5 10\n", "dut.s1p"))


def test_tabs_may_part_the_options(written):
    assert read(written("#\tHz\tS\tRI\tR\t50\n1\t0.5\t0.25\n", "dut.s1p")).column("S11 imaginary").values == [0.25]


def test_the_comma_in_a_pair_of_ports_is_no_decimal_mark(written):
    head = "[Version] 2.0\n# Hz S RI R 50\n[Number of Ports] 2\n[Two-Port Data Order] 12_21\n"
    text = f"{head}[Mixed-Mode Order] D1,2 C1,2\n[Network Data]\n1 0,5 0 0 0 0 0 0,25 0\n[End]\n"
    assert read(written(text, "pair.ts")).column("Sdd11 real").values == [0.5]
