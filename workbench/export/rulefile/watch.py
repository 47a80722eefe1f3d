"""The guard on the measurements that the model dropped."""

from collections.abc import Sequence

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.expressions.features import Input
from algorithms.policy import Reason
from algorithms.rules.watch import Watch
from workbench.export.codegen.builder import Builder, Value, apply
from workbench.export.rulefile.parts import Part, Place, with_gaps


class Watched(Part, frozen=True):
    """An input that need not be given, and for each class its least and greatest value. Null is no limit.

    If it is given, and lies below `least[k]` or above `greatest[k]`, the row is not typical of class k.
    """

    name: str
    unit: str
    least: list[float | None]
    greatest: list[float | None]


def pack_watch(watch: Watch | None) -> list[Watched]:
    parts = zip(watch.inputs, watch.lows.T, watch.highs.T, strict=True) if watch else ()
    return [Watched(str(each.name), each.unit, with_gaps(low), with_gaps(high)) for each, low, high in parts]


def unpack_watch(entries: Sequence[Watched], at: Place) -> Watch | None:
    def limits(field: str, none: float) -> Floats:
        values = np.array([(at / i).array(each, field, "class") for i, each in enumerate(entries)]).T
        return np.where(np.isnan(values), none, values)

    if not entries:
        return None
    at.check_distinct(each.name for each in entries)
    lows, highs = limits("least", -np.inf), limits("greatest", np.inf)
    at.require((lows <= highs).all(), "One of the least values lies above its greatest")
    return Watch(tuple(Input(each.name, each.unit) for each in entries), lows, highs)


def lower_watch(code: Builder, watch: Watch, places: list[int], values: Value, k: Value) -> None:
    """Refuses a row with a reading that is grossly abnormal for class k. `places` are those of its inputs."""
    code.add("A measurement that the model does not read still stops the row, if it is given and grossly abnormal.")
    lows, highs = code.table("watch_lows", watch.lows), code.table("watch_highs", watch.highs)
    with code.loop("j", len(places)) as j:
        given = code.let("given", values[code.table("watch_places", places)[j]])
        code.refuse(Reason.NOVEL, ~apply("is_gap", given) & ((given < lows[k][j]) | (given > highs[k][j])))
