"""Reading back what `writer` wrote. To any other program it is a plain dataset per column."""

from __future__ import annotations

from workbench.data.dataset import Role
from workbench.data.hdf5.datasets import stored_field
from workbench.data.hdf5.fields import ColumnCells, Piece, PieceKind, StoredColumn, decoder
from workbench.data.hdf5.stored import Stored, check_storage
from workbench.data.hdf5.tables import CandidateTable, TablePart
from workbench.data.hdf5.tree import TreeEntry
from workbench.data.hdf5.writer import FORMAT, LIMITS, SPELLINGS
from workbench.data.limits import check_size


def is_native(group: TreeEntry) -> bool:
    return group.is_group and group.text("format") == FORMAT


def native_table(group: TreeEntry) -> CandidateTable | None:
    """The table that Quadric saved. None if another program has since changed it, so that it must be searched."""
    members = [group.child(link) for link in group.links() if link not in (SPELLINGS, LIMITS)]
    if not all(entry.is_dataset and entry.has("role") for entry in members):
        return None
    shapes = {entry.item.shape for entry in members}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1 or not shape[0]:
        return None
    piece = Piece(group, PieceKind.records, shape[0], len(members), lambda: [_column(group, e) for e in members])
    ordered, rates_unknown = (bool(group.attribute(name).any()) for name in ("ordered", "rates_unknown"))
    labelled = any(entry.text("role") == Role.label for entry in members)
    part = TablePart(group.name, (piece,), labelled)
    return CandidateTable(group.path.strip("/") or "/", (part,), ordered=ordered, rates_unknown=rates_unknown)


def _cells(entry: TreeEntry) -> StoredColumn:
    check_storage(entry)
    decode = decoder(entry, entry.item.dtype)
    if not decode:
        raise ValueError(f"{entry.path} holds neither numbers nor text")
    return stored_field(Stored(entry), entry.name, decode)


def _column(group: TreeEntry, entry: TreeEntry) -> StoredColumn:
    values = _cells(entry)
    spelling = _cells(group.need(SPELLINGS).need(entry.name)) if entry.has("spelled") else None

    def read(start: int, stop: int) -> ColumnCells:
        cells = values.read(start, stop)
        return spelling.read(start, stop)._replace(numbers=cells.numbers) if spelling else cells

    limits = tuple(_changes(group.need(LIMITS).need(entry.name))) if entry.has("limited") else ()
    role = Role(entry.text("role"))
    return StoredColumn(entry.text("long_name"), read, entry.text("units"), role, entry.has("logarithm"), limits)


def _changes(entry: TreeEntry) -> list[float]:
    check_storage(entry)
    check_size(entry.item.size, 4, entry.path)
    return list(entry.item[()].astype(float).reshape(-1, 3).ravel().tolist())
