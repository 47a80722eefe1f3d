import pytest

from algorithms import InputError
from workbench.quantities import Scale, quantity


@pytest.mark.parametrize(
    ("value", "unit", "resolution", "text"),
    [
        (4.7e-12, "F", None, "4.7 pF"),
        (1e-12, "F", None, "1 pF"),
        (2.3951234e9, "Hz", 1e5, "2.3951 GHz"),
        (1500.0, "mV", None, "1.5 V"),
        (-0.002, "uA", None, "−2 nA"),
        (0.5, "°C", None, "0.5 °C"),
        (12345.6, "dB", None, "12346 dB"),
        (7200.0, "s", None, "7200 s"),
        (1e9 + 5, "", 0.01, "1000000005"),
        (3e-12, "", None, "3e-12"),
        (0.0, "V", None, "0 V"),
    ],
)
def test_quantity(value, unit, resolution, text):
    assert quantity(value, unit, resolution) == text


@pytest.mark.parametrize("typed", ["2.395", "2,395 GHz", "2395 MHz", "2395M", "2.395e9 Hz"])
def test_typed_values_are_exact(typed):
    assert Scale.of(2.4e9, "Hz").parse(typed) == 2.395e9


@pytest.mark.parametrize("typed", ["", "abc", "2 V", "1e999"])
def test_other_text_is_refused(typed):
    with pytest.raises(InputError):
        Scale.of(2.4e9, "Hz").parse(typed)
