"""One view of the tree and its datasets, whichever program wrote them."""

from __future__ import annotations

from algorithms.base.errors import InputError
from workbench.data.formats.copying import PROBLEM
from workbench.data.hdf5 import frames, matlab
from workbench.data.hdf5.datasets import dataset_piece
from workbench.data.hdf5.fields import Piece
from workbench.data.hdf5.tree import TreeEntry


def has_members(entry: TreeEntry) -> bool:
    return entry.is_group or (matlab.holds_references(entry) and not entry.has("MATLAB_empty"))


def members(entry: TreeEntry) -> list[TreeEntry]:
    if entry.is_dataset or entry.element is not None or matlab.is_struct_array(entry):
        return matlab.members(entry) if has_members(entry) else []
    return [entry.child(link) for link in entry.links() if link not in matlab.BOOKKEEPING]


def piece_of(entry: TreeEntry) -> Piece | None:
    """The columns that an entry can give, if any. InputError's reason, for one that is unreadable, starts “it ...”."""
    if entry.problem:
        raise InputError(entry.problem)
    if entry.has(PROBLEM):
        raise InputError(entry.text(PROBLEM))
    matlab.check_readable(entry)
    if frames.is_frame(entry):
        return frames.frame_piece(entry)
    if not entry.is_dataset:
        return None
    if matlab.class_of(entry) or matlab.holds_references(entry):
        return matlab.matlab_piece(entry)
    return dataset_piece(entry)


def locate(root: TreeEntry, path: str) -> list[TreeEntry]:
    """The entries from the root down to `path`, which may end in MATLAB's way: raw(2).h or trials{3}."""
    trail = [root]
    for step in (step for step in path.split("/") if step not in ("", ".")):
        if not trail[-1].is_group:
            raise InputError(f"{trail[-1].path} is no group{': ' * bool(trail[-1].problem)}{trail[-1].problem}.")
        trail += _descend(trail[-1], step)
    return trail


def _descend(group: TreeEntry, step: str) -> list[TreeEntry]:
    stem = step.replace("{", "(").partition("(")[0]
    if stem in ("", step) or step in group.item or stem not in group.item:
        return [group.linked(step)]
    trail = [group.child(stem)]
    wanted = trail[0].path + step.removeprefix(stem)
    while trail[-1].path != wanted:
        inside = members(trail[-1]) if has_members(trail[-1]) else []
        ends = ("", "(", "{", ".")
        ahead = [e for e in inside if wanted.startswith(e.path) and wanted[len(e.path) :][:1] in ends]
        if not ahead:
            raise InputError(f"there is no “{step}” in {group.path}.")
        trail.append(ahead[0])
    return trail
