"""What pandas' `to_hdf` writes, in its fixed and its table format."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from workbench.data.hdf5.datasets import Leaf, leaves, stored_field
from workbench.data.hdf5.fields import (
    ColumnCells,
    Decode,
    Piece,
    PieceKind,
    StoredColumn,
    decoder,
    number_cells,
    text_cells,
)
from workbench.data.hdf5.pickles import UnbuiltObject, plain_value
from workbench.data.hdf5.stored import Stored, check_storage
from workbench.data.hdf5.tree import TreeEntry

_NOT_A_TIME = np.iinfo(np.int64).min


def is_frame(entry: TreeEntry) -> bool:
    return entry.is_group and entry.has("pandas_type")


def frame_piece(group: TreeEntry) -> Piece | None:
    layout = group.text("pandas_type")
    if layout.endswith("_table"):
        rows, index, columns = _table_format(group)
    elif layout in ("frame", "series"):
        rows, index, columns = _fixed_format(group, series=layout == "series")
    else:
        raise InputError(f"it is a pandas “{layout}”, and only frames and series are tables")
    fields = [field.titled(field.name) for field in index + columns]
    kind = PieceKind.vector if layout.startswith("series") and len(fields) == 1 else PieceKind.records
    names = tuple(field.name for field in fields)
    return Piece(group, kind, rows, len(fields), lambda: list(fields), names=names) if rows else None


def _pickled(entry: TreeEntry, attribute: str) -> Any:
    """PyTables pickles any attribute that is not a number or a text."""
    values = entry.attribute(attribute).tolist()
    value = values[0] if values else None
    if isinstance(value, bytes) and (value == b"N." or (b"\n" in value and value.endswith(b"."))):
        return plain_value(value)
    return entry.opened.text(value) if isinstance(value, bytes) else value


def _spelled(entry: TreeEntry, value: Any) -> str:
    """A name or a cell as text. The levels of a name are joined by spaces."""
    parts = value if isinstance(value, tuple) else (value,)
    plain = [part for part in parts if isinstance(part, str | bytes | int | float) and part == part]
    return " ".join(map(entry.opened.text, plain)).strip() if len(parts) > 1 else "".join(map(entry.opened.text, plain))


def _field(stored: Stored, name: str, kind: str, gap: str, cell: int = 0, leaf: Leaf | None = None) -> StoredColumn:
    """A column of times as dates, of durations in seconds, and of text with `gap` for a missing value."""
    entry = stored.entry
    dtype, pick = (leaf.dtype, leaf.pick) if leaf else (entry.item.dtype, np.asarray)
    plain = decoder(entry, dtype)
    time = re.match(r"(datetime|timedelta)64(?:\[(\w+))?", kind)
    tick = (time and time[2]) or "ns"

    def decode(values: NDArray[Any]) -> ColumnCells:
        if time and time[1] == "timedelta":
            return ColumnCells(values.astype(f"m8[{tick}]") / np.timedelta64(1, "s"))
        if time:
            distinct, codes = np.unique(values, return_inverse=True)
            moments = np.datetime_as_string(distinct.astype(f"M8[{tick}]")).tolist()
            levels = [_short(moment) for moment in moments]
            return ColumnCells(None, codes, levels).without(values == _NOT_A_TIME)
        if not plain:
            raise InputError(f"column “{name}” of {entry.path} holds neither numbers nor text.")
        cells = plain(values)
        return cells._replace(levels=["" if level == gap else level for level in cells.levels])

    unit = "s" if time and time[1] == "timedelta" else ""
    as_stored = plain is number_cells and not time
    return replace(stored_field(stored, name, number_cells if as_stored else decode, cell, pick), unit=unit)


def _short(moment: str) -> str:
    return (moment.rstrip("0").rstrip(".") if "." in moment else moment).replace("T", " ")


def _looked_up(codes: StoredColumn, rows: int, categories: StoredColumn) -> StoredColumn:
    """A column stored as positions in a list of its `rows` values, with -1 for a gap."""
    values = cache(lambda: categories.read(0, rows))

    def read(start: int, stop: int) -> ColumnCells:
        places, known = np.asarray(codes.read(start, stop).numbers), values()
        if known.codes is None:
            return ColumnCells(np.asarray(known.numbers)[places]).without(places < 0)
        used, inverse = np.unique(known.codes[places], return_inverse=True)
        levels = [known.levels[code] if code >= 0 else "" for code in used.tolist()]
        return ColumnCells(None, inverse, levels).without(places < 0)

    return replace(codes, read=read, unit=categories.unit)


def _table_format(group: TreeEntry) -> tuple[int, list[StoredColumn], list[StoredColumn]]:
    table = group.need("table")
    check_storage(table)
    stored, members = Stored(table), dict[str, list[Leaf]]()
    for leaf in leaves(table.item.dtype):
        members.setdefault(leaf.member, []).append(leaf)
    columns = [
        field
        for member in _pickled(group, "values_cols")
        for field in _block_fields(group, stored, member, members[member])
    ]
    order = {_spelled(group, name): place for place, name in enumerate(_pickled(group, "non_index_axes")[0][1])}
    columns.sort(key=lambda field: order.get(field.name, len(order)))
    if group.text("pandas_type") == "series_table" and columns[-1].name == "values":
        columns[-1] = replace(columns[-1], name=group.name)
    name = _spelled(group, _pickled(group, "info").get("index", {}).get("index_name"))
    kind = table.text("index_kind")
    index = _field(stored, name or "index", kind, _gap(table, "index_nan_rep"), leaf=members["index"][0])
    return stored.rows, [index] if name or kind != "integer" else [], columns


def _gap(entry: TreeEntry, attribute: str, otherwise: str = "nan") -> str:
    return _spelled(entry, _pickled(entry, attribute)) if entry.has(attribute) else otherwise


def _block_fields(group: TreeEntry, stored: Stored, member: str, parts: list[Leaf]) -> list[StoredColumn]:
    table = stored.entry
    names = [_spelled(table, name) for name in _pickled(table, f"{member}_kind")]
    if len(parts) == 2 * len(names):
        names = [f"{name}.{half}" for name in names for half in ("real", "imag")]
    kind, gap = table.text(f"{member}_dtype"), _gap(table, f"{member}_nan_rep", _gap(group, "nan_rep"))
    fields = [_field(stored, name, kind, gap, leaf=leaf) for name, leaf in zip(names, parts, strict=True)]
    if table.text(f"{member}_meta") == "category":
        rows, _, [categories] = _table_format(group.need("meta").need(member).need("meta"))
        return [_looked_up(field, rows, categories) for field in fields]
    return fields


def _fixed_format(group: TreeEntry, *, series: bool) -> tuple[int, list[StoredColumn], list[StoredColumn]]:
    rows, index = _axis(group, "index" if series else "axis1")
    if not rows:
        return 0, [], []
    # Unnamed whole numbers only count the rows.
    index = [replace(level, name=level.name or "index") for level in index if level.name or not _counts(level)]
    if series:
        name = _spelled(group, _pickled(group, "name")) or group.name
        return rows, index, _values(group.need("values"), [name], rows)
    columns = []
    for block in range(int(group.attribute("nblocks")[0])):
        names = _axis_names(group, f"block{block}_items")
        columns += _values(group.need(f"block{block}_values"), names, rows)
    order = {name: place for place, name in enumerate(_axis_names(group, "axis0"))}
    columns.sort(key=lambda field: order.get(field.name, order.get(field.name.rpartition(".")[0], 0)))
    return rows, index, columns


def _counts(level: StoredColumn) -> bool:
    numbers = level.read(0, 1).numbers
    return numbers is not None and numbers.dtype.kind in "iu"


def _axis(group: TreeEntry, key: str) -> tuple[int, list[StoredColumn]]:
    """The length of an index, and a column for each of its levels."""
    if group.text(f"{key}_variety") != "multi":
        rows, field = _index(group.need(key))
        return rows, [field]
    levels = []
    for level in range(int(group.attribute(f"{key}_nlevels")[0])):
        rows, codes = _index(group.need(f"{key}_label{level}"))
        count, values = _index(group.need(f"{key}_level{level}"))
        levels.append(_looked_up(replace(codes, name=values.name), count, values))
    return rows, levels


def _axis_names(group: TreeEntry, key: str) -> list[str]:
    count, levels = _axis(group, key)
    spelled = [level.read(0, count).text() for level in levels] if count else []
    return [" ".join(parts).strip() for parts in zip(*spelled, strict=True)]


def _index(entry: TreeEntry) -> tuple[int, StoredColumn]:
    name = _spelled(entry, _pickled(entry, "name"))
    if entry.has("PSEUDOATOM"):
        rows = len(_objects(entry))
        return rows, _values(entry, [name], rows)[0]
    # An empty array is stored as one made-up value, with its true shape in an attribute.
    rows = 0 if entry.has("shape") else len(entry.item)
    return rows, _field(Stored(entry), name, entry.text("kind"), _gap(entry, "nan_rep"))


def _values(entry: TreeEntry, names: list[str], rows: int) -> list[StoredColumn]:
    check_storage(entry)
    if entry.has("PSEUDOATOM"):
        objects = cache(lambda: _objects(entry))
        return [_object_field(entry, name, objects, slice(place, None, len(names))) for place, name in enumerate(names)]
    stored = Stored(entry, 0 if entry.item.shape[0] == rows else 1)
    if (stored.rows, stored.width) != (rows, len(names)):
        raise ValueError(f"{entry.path} does not fit its index")
    parts, kind = list(leaves(entry.item.dtype)), entry.text("value_type")
    return [
        _field(stored, f"{name}.{leaf.name}" if leaf.name else name, kind, "", cell, leaf)
        for cell, name in enumerate(names)
        for leaf in parts
    ]


def _objects(entry: TreeEntry) -> list[Any]:
    """The cells, row by row, of an array of Python objects. The fixed format keeps all text that way."""
    pickled = Stored(entry).whole()[0, 0].tobytes()
    entry.opened.watchdog.feed(10 * len(pickled))
    match plain_value(pickled):
        case UnbuiltObject(state=(*_, list(cells))):
            return cells
    raise InputError(f"{entry.path} holds pickled Python objects, which Quadric never runs.")


def _object_field(entry: TreeEntry, name: str, objects: Callable[[], list[Any]], span: slice) -> StoredColumn:
    @cache
    def column() -> tuple[list[Any], Decode]:
        cells = objects()[span]
        kinds = {cell.name if isinstance(cell, UnbuiltObject) else type(cell) for cell in cells}
        if strange := kinds - {str, bytes, int, float, bool, tuple, type(None), "NA", "_nat_unpickle"}:
            what = min(getattr(kind, "__name__", str(kind)) for kind in strange)
            raise InputError(
                f"column “{name}” holds pickled Python objects ({what}), which Quadric never runs. "
                'Convert it to numbers or text, or save the frame with format="table".'
            )
        if kinds & {str, bytes, tuple, bool}:
            return cells, lambda part: text_cells(part.tolist(), lambda cell: _spelled(entry, cell))
        cells = [cell if isinstance(cell, int | float) else math.nan for cell in cells]
        return cells, lambda part: number_cells(part.astype(float))

    def read(start: int, stop: int) -> ColumnCells:
        cells, decode = column()
        return decode(np.fromiter(cells[start:stop], object, stop - start))

    return StoredColumn(name, read)
