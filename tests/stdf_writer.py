"""Writes STDF V4, field by field as the standard lists them, for the tests and the benchmark."""

import struct

import numpy as np

NO_PLACE = -32768


class Writer:
    def __init__(self, order="<", lot="L1"):
        self.order, self.records = order, []
        self.add(0, 10, "BB", 2 if order == "<" else 1, 4)
        self.add(
            1, 10, "IIBcccHc", 0, 0, 1, b"P", b" ", b" ", 65535, b" ", tail=text(lot, "part", "node", "type", "job")
        )

    def add(self, kind, sub, layout, *values, tail=b""):
        body = self.pack(layout, *values) + tail
        self.records.append(self.pack("HBB", len(body), kind, sub) + body)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def wafer(self, name):
        self.add(2, 10, "BBI", 1, 255, 0, tail=text(name))

    def pin(self, index, name):
        self.add(1, 60, "HH", index, 0, tail=text(f"ch{index}", "", name))

    def summary(self, number, name):
        self.add(10, 30, "BBcIIII", 255, 0, b"P", number, 0, 0, 0, tail=text(name))

    def begin(self, site=0):
        self.add(5, 10, "BB", 1, site)

    def end(self, part, site=0, flags=0, place=(NO_PLACE, NO_PLACE)):
        bin = 7 if flags & 8 else 1
        self.add(5, 20, "BBBHHHhhI", 1, site, flags, 0, bin, bin, *place, 10, tail=text(str(part)))

    def result(self, number, value, name=None, site=0, flags=0, more_flags=0, limits=None, unit="", options=0x0E):
        tail = b"" if name is None else text(name)
        if limits:
            tail += text("") + self.pack("Bbbbff", options, 6, 6, 6, *limits) + text(unit)
        self.add(15, 10, "IBBBBf", number, 1, site, flags, more_flags, value, tail=tail)

    def results(self, number, values, name="", site=0, pins=None, limits=(0, 1), unit="V"):
        count = len(values)
        tail = bytes((count + 1) // 2) + self.pack(f"{count}f", *values) + text(name)
        if pins:
            tail += text("") + self.pack(f"Bbbbffff{count}H", 0x0E, 0, 0, 0, *limits, 0, 0, *pins) + text(unit)
        self.add(15, 15, "IBBBBHH", number, 1, site, 0, 0, count, count, tail=tail)

    def functional(self, number, name, failed, site=0, pins=()):
        states = self.pack(f"HH{len(pins)}H", len(pins), 0, *pins) + bytes((len(pins) + 1) // 2)
        tail = bytes(27) + states + self.pack("H", 9) + bytes(2) + text("pattern", "", "", name)
        self.add(15, 20, "IBBB", number, 1, site, 0x80 * failed, tail=tail)

    def content(self):
        return b"".join(self.records) + self.pack("HBBI", 4, 1, 20, 0)


def text(*strings):
    return b"".join(bytes([len(string.encode())]) + string.encode() for string in strings)


def lot(parts, tests, sites=4, order="<", seed=0, terse=False):
    """A file whose sites interleave, and its readings as parts × tests. `terse` names each test only once."""
    random, writer = np.random.default_rng(seed), Writer(order)
    readings = random.normal(size=(parts, tests)).astype(np.float32)
    for first in range(0, parts, sites):
        touched = list(enumerate(range(first, min(first + sites, parts))))
        for site, _ in touched:
            writer.begin(site)
        for test in range(tests):
            about = {"name": f"supply current {test}", "limits": (-3, 3 + test), "unit": "A"}
            for site, part in touched:
                writer.result(100 + test, readings[part, test], site=site, **({} if terse and part else about))
        for site, part in reversed(touched):
            writer.end(part + 1, site, 8 * bool(readings[part, 0] > 1))
    return writer.content(), readings
