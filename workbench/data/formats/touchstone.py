"""Touchstone files from network analysers: a row for each frequency, and two columns for each pair of ports."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.columns import number_column
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.formats.files import content_of, refusing_damage
from workbench.data.limits import check_columns
from workbench.data.options import ReadOptions
from workbench.data.readers import Reader, named_table, start_of

_SUFFIX = re.compile(r"\.([ghsyz])(\d{1,9})p(?:\.(?:gz|bz2|xz|zip))?$", re.IGNORECASE)
_VERSION = re.compile(rb"(?im)^[ \t]*\[Version\][ \t]+2\.\d")
_OPTION_LINE = re.compile(r"^[ \t]*#([^!\n]*)", re.MULTILINE)
_PORT_PAIR = re.compile(r"(\b[CDcd]\d+)\.(\d)")
_FREQUENCIES = {"hz": ("Hz", 1.0), "khz": ("kHz", 1e3), "mhz": ("MHz", 1e6), "ghz": ("GHz", 1e9)}
_NOISE = (("Minimum noise figure", "dB"), ("Optimum reflection magnitude", ""), ("Optimum reflection angle", "°"))
# The library works in complex numbers, whose rounding must not show in what the file gave as 0.11.
_DIGITS = 13


class TouchstoneReader(Reader):
    def recognises(self, path: Path) -> bool:
        """Only its name says how many ports a file of version 1 has."""
        return bool(_SUFFIX.search(path.name) or _VERSION.search(start_of(path)))

    def read(self, path: Path, options: ReadOptions, monitor: Monitor) -> Dataset:
        network = _parsed(path, monitor)
        tables = ("Network", "Noise") if network.noise is not None else ("Network",)
        name, notes = named_table(path.name, options, tables), []
        unit, hertz = _FREQUENCIES[network.frequency_unit]
        if name == "Noise":
            if network.noise.shape[1] != 5:
                raise InputError(f"The lines of the noise block of {path.name} do not have five numbers.")
            frequencies, *figures = network.noise.T
            titles = (*_NOISE, ("Noise resistance", "" if network.version == "1.0" else "Ω"))
            columns = [number_column(n, values, u) for (n, u), values in zip(titles, figures, strict=True)]
        else:
            with np.errstate(all="ignore"):
                frequencies, columns = network.f, list(_parameters(network, monitor))
            notes += ["The noise block is the table Noise."] if len(tables) > 1 else []
            notes += [f"{network.parameter.upper()} was converted to S."] if network.parameter != "s" else []
        frequency = number_column("Frequency", _rounded(frequencies / hertz), unit, Role.identifier)
        read_as = msgspec.structs.replace(options, table=name if len(tables) > 1 else None)
        return Dataset(
            path.name,
            (frequency, *columns),
            tables=tables if len(tables) > 1 else (),
            notes=tuple(notes),
            roles_saved=True,
            read_as=read_as,
        )


READER = TouchstoneReader()


def _parsed(path: Path, monitor: Monitor) -> Any:
    from skrf.io.touchstone import Touchstone

    content = content_of(path, monitor)
    text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    text = _OPTION_LINE.sub(_in_usual_order, text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a"), 1)
    # Analysers on a PC that is set to German write decimal commas. But D2,3 is a pair of ports.
    text = _PORT_PAIR.sub(r"\1,\2", text.replace(",", ".")) if "," in text else text
    file = _Lines(text, path.name, monitor)
    stated = re.search(r"(?i)\[Number of Ports\]\s*(\d{1,9})", text[: 2**16])
    named = _SUFFIX.search(path.name)
    ports = int(stated[1] if stated else named[2] if named else 0)
    check_columns(2 * ports**2, path.name)
    file.name = f"network.s{ports}p"
    try:
        with refusing_damage(path.name, "Touchstone"), warnings.catch_warnings(action="ignore"):
            network = Touchstone(file)
    except InputError as error:
        place = f"line {file.number:,}" if not file.ended else f"the end, where the numbers must fill {ports} ports"
        raise InputError(f"{error} Reading stopped at {place}.") from error
    if not len(network.f) or network.rank != ports:
        raise InputError(f"{path.name} holds no network data.")
    return network


class _Lines(io.StringIO):
    """Counts the lines that the library has taken, and checks for Cancel."""

    def __init__(self, text: str, title: str, monitor: Monitor) -> None:
        super().__init__(text)
        self._stage, self._size, self._monitor = f"Reading {title}", len(text), monitor
        self.number, self.ended = 0, False

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        self.number += 1
        if not self.number % 4096:
            self._monitor.report(self._stage, self.tell() / self._size)
        line = super().readline(size)
        self.ended = self.ended or not line
        return line


def _in_usual_order(line: re.Match[str]) -> str:
    """The standard allows the options in any order, and any of them to be left out."""
    given = [word for word in line[1].lower().split() if word != "r"]
    choices = (("ghz", "hz", "khz", "mhz"), ("s", "y", "z", "g", "h"), ("ma", "db", "ri"))
    chosen = [next((word for word in given if word in choice), choice[0]) for choice in choices]
    return " ".join(["#", *chosen, "r", *([word for word in given if word not in chosen] or ["50"])])


def _parameters(network: Any, monitor: Monitor) -> Iterator[Column]:
    """In the file's own form and order, which for two ports is S11, S21, S12, S22."""
    ports = range(network.rank)
    pairs = [(to, of) for of in ports for to in ports] if network.rank == 2 else np.ndindex(network.s.shape[1:])
    modes = [str(mode).lower() for mode in network.port_modes] if set(network.port_modes) - {"S"} else [""] * len(ports)
    for to, of in pairs:
        monitor.check()
        name = f"S{modes[to]}{modes[of]}{to + 1}{'_' * (network.rank > 9)}{of + 1}"
        values = np.ascontiguousarray(network.s[:, to, of])
        if network.format == "ri":
            yield number_column(f"{name} real", values.real.copy())
            yield number_column(f"{name} imaginary", values.imag.copy())
            continue
        if network.format == "db":
            yield number_column(f"{name} level", np.round(20 * np.log10(abs(values)), _DIGITS - 1), "dB")
        else:
            yield number_column(f"{name} magnitude", _rounded(abs(values)))
        yield number_column(f"{name} angle", np.round(np.angle(values, deg=True), _DIGITS - 2), "°")


def _rounded(values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(_DIGITS - np.floor(np.log10(abs(values))), 0, 22)
        return np.where(scale < 1e22, np.round(values * scale) / scale, values)
