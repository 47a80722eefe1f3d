"""Settling on one table: the one that the user names, or the one that stands out."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from algorithms.base.errors import InputError
from algorithms.base.notes import Topic, as_note, doubt
from algorithms.base.phrases import counted, listed
from workbench.data.hdf5 import frames, joining, labels, layouts
from workbench.data.hdf5.fields import Piece
from workbench.data.hdf5.search import OFFERED, TableSearch, is_slight
from workbench.data.hdf5.stored import shape_text
from workbench.data.hdf5.tables import CandidateTable, stacked
from workbench.data.hdf5.tree import UNREADABLE, TooLarge, TreeEntry, damaged
from workbench.data.limits import MAX_TABLES
from workbench.data.options import Ambiguous, ReadOptions

# A table stands out if it has this many times the cells of any other.
_DWARFING = 10
_PROBLEMS_TOLD = 5
# A group with more members is not searched for the names of a dataset's columns.
_FEW_NEIGHBOURS = 200


def choose(root: TreeEntry, options: ReadOptions) -> tuple[CandidateTable, tuple[str, ...]]:
    """The table to read, with its notes, and the names of all candidates."""
    search = TableSearch(options.transposed)
    try:
        tables = _candidates(search, root)
    except (TooLarge, *UNREADABLE) as error:
        # What cannot be searched may still be read by its path.
        if not options.table:
            raise
        tables = []
        if not isinstance(error, TooLarge):
            search.problems["Part of the file"] = damaged(error)
    if options.table:
        table = _by_name(root, options.table, tables + search.stacks) or _by_paths_or_why_not(root, options, search)
    else:
        table = _outstanding(root, tables, search)
        if others := [other.name for other in tables if other is not table and other.standing != OFFERED]:
            table = replace(table, notes=(*table.notes, f"Read {table.name}. The file also holds {listed(others)}."))
    table = _with_legends(table, search.legends)
    used = {piece.entry.path for piece in table.pieces}
    cubes = [cube.entry.path for cube in search.cubes if cube.entry.path not in used]
    notes = [*table.notes, *_problems(search)]
    notes += [f"Left out, having three axes or more: {listed(cubes)}."] if cubes else []
    doubts = [*table.doubts, *[piece.doubt for piece in table.pieces if piece.doubt][:1]]
    if not options.table and any(as_note(reason).topic == Topic.damaged for reason in search.problems.values()):
        doubts.append(doubt("Part of the file could not be read, so this table may lack columns or classes.", "table"))
    return replace(table, notes=tuple(notes), doubts=tuple(doubts)), _names(tables)


def by_paths(root: TreeEntry, options: ReadOptions) -> CandidateTable:
    """Datasets and groups joined by +. They are stacked if they have the same columns, else set side by side."""
    name = options.table or "/"
    trails = _trails(root, name)
    contents = [_content(trail, options) for trail in trails]
    if len(contents) == 1 and isinstance(contents[0], CandidateTable):
        return replace(contents[0], name=name)
    if len(contents) > 1:
        contents = [labels.from_one_hot(c) if isinstance(c, Piece) else c for c in contents]
    pieces = [content for content in contents if isinstance(content, Piece)]
    lists = _lists_beside(trails, pieces)
    upright = dict(zip(pieces, joining.oriented(pieces, lists, options.transposed), strict=True))
    tables = [
        c if isinstance(c, CandidateTable) else CandidateTable(name, (joining.side_by_side([upright[c]], lists),))
        for c in contents
    ]
    if any(len(table.parts) > 1 for table in tables):
        raise InputError(f"“{name}” joins a table that is already a stack of several.")
    keys = [trail[-1].name for trail in trails]
    keys = keys if len(set(keys)) == len(keys) else [trail[-1].path.strip("/") for trail in trails]
    parts = [replace(table.parts[0], key=key) for table, key in zip(tables, keys, strict=True)]
    columns = parts[0].width == 1 and len({part.rows for part in parts}) == 1
    if len(parts) > 1 and len({part.form for part in parts}) == 1 and not columns:
        return stacked(name, parts)
    beside = [piece for c in contents for piece in (c.pieces if isinstance(c, CandidateTable) else [upright[c]])]
    return CandidateTable(name, (joining.side_by_side(beside, lists, chosen=True),))


def _by_paths_or_why_not(root: TreeEntry, options: ReadOptions, search: TableSearch) -> CandidateTable:
    """A name may be unknown only because the search could not read that table."""
    try:
        return by_paths(root, options)
    except Ambiguous:
        raise
    except InputError as error:
        raise InputError(" ".join([str(error), *_problems(search, but=options)])) from error


def _with_legends(table: CandidateTable, legends: list[Piece]) -> CandidateTable:
    """Takes names from lists in other groups, where the file has only one list of each name."""
    folders = {posixpath.dirname(piece.entry.path) for piece in table.pieces}
    counts = Counter(piece.key for piece in legends)
    distant = [p for p in legends if counts[p.key] == 1 and posixpath.dirname(p.entry.path) not in folders]
    if not distant:
        return table
    named = (replace(part, pieces=joining.side_by_side(part.pieces, distant).pieces) for part in table.parts)
    return replace(table, parts=tuple(named))


def _candidates(search: TableSearch, group: TreeEntry) -> list[CandidateTable]:
    tables = search.tables(group)
    return [table for table in tables if not is_slight(table)] or tables


def _names(tables: Sequence[CandidateTable]) -> tuple[str, ...]:
    return tuple(table.name for table in tables[:MAX_TABLES])


def _problems(search: TableSearch, but: ReadOptions | None = None) -> list[str]:
    """A sentence for each item that could not be read, unless `but` names it and so has had its own error."""
    named = {path.strip("/ ") for path in (but.table or "").split("+")} if but else set()
    told = [f"{path} was left out: {why}." for path, why in search.problems.items() if path.strip("/") not in named]
    rest = len(told) - _PROBLEMS_TOLD
    return told[:_PROBLEMS_TOLD] + ([f"{rest:,} more were left out."] if rest > 0 else [])


def _by_name(root: TreeEntry, name: str, tables: Sequence[CandidateTable]) -> CandidateTable | None:
    """The end of a name will do where only one table has it, and it is no path."""
    exact = [table for table in tables if table.name == (name.lstrip("/") if name.endswith("*") else name)]
    ends = [table for table in tables if table.name.endswith(f"/{name}")]
    matches = exact[:1] or ([] if ends and name.partition("/")[0] in root.item else ends)
    if len(matches) != 1:
        return None
    # Asking for a stack by name answers the question whether to stack.
    return replace(matches[0], doubts=())


def _outstanding(group: TreeEntry, tables: list[CandidateTable], search: TableSearch) -> CandidateTable:
    if not tables:
        cubes = [f"{cube.entry.path} ({shape_text(cube.entry.item.shape)})" for cube in search.cubes]
        hint = [f"To read {listed(cubes, 3)} a slice to a row, give its path as the table."] if cubes else []
        where = "it" if group.path == "/" else group.path
        raise InputError(" ".join([f"{where} holds no table.", *_problems(search), *hint]))
    best, *rivals = (table for table in tables if table.standing == tables[0].standing)
    rivals = [table for table in rivals if not _outweighs(best, table)]
    labelled = [table for table in (best, *rivals) if table.parts[0].labelled and not _dwarfs(best, table)]
    if not rivals:
        return best
    if len(labelled) == 1 and not any(_are_alike(labelled[0], t) for t in (best, *rivals) if t is not labelled[0]):
        return labelled[0]
    sizes = [f"{table.name} ({counted(table.rows, 'row')})" for table in tables]
    where = group.opened.path.name + ("" if group.path == "/" else f", in {group.path},")
    advice = f" To stack those with the same columns, choose “{search.stacks[-1].name}”." if search.stacks else ""
    raise Ambiguous(f"{where} holds {len(tables):,} tables: {listed(sizes, 12)}. Choose one.{advice}", _names(tables))


def _are_alike(one: CandidateTable, other: CandidateTable) -> bool:
    """As a training set and its test set are, though the second may lack the label."""
    return one.width - one.parts[0].labelled == other.width - other.parts[0].labelled


def _dwarfs(table: CandidateTable, other: CandidateTable) -> bool:
    return table.rows * table.width >= _DWARFING * other.rows * other.width


def _outweighs(table: CandidateTable, other: CandidateTable) -> bool:
    return _dwarfs(table, other) and not _are_alike(table, other) and table.parts[0].labelled >= other.parts[0].labelled


def _trails(root: TreeEntry, name: str) -> list[list[TreeEntry]]:
    """A + may also be part of a name, as in V+, so the longest path that exists wins."""
    trails, steps = [], name.split("+")
    while steps:
        for count in range(min(len(steps), 8), 0, -1):
            try:
                path = "+".join(steps[:count])
                trails.append(layouts.locate(root, path if path.strip("/ ") or name == "/" else "+"))
                break
            except InputError:
                if count == 1:
                    raise
        steps = steps[count:]
    return trails


def _content(trail: list[TreeEntry], options: ReadOptions) -> Piece | CandidateTable:
    entry = trail[-1]
    # The datasets inside a pandas table make sense only through the group around them.
    if entry.name == "table" and len(trail) > 1 and frames.is_frame(trail[-2]):
        entry = trail[-2]
    search = TableSearch(options.transposed)
    if pieces := search.pieces([entry]):
        return pieces[0]
    if search.problems:
        raise InputError(f"{entry.path} cannot be used: {search.problems[entry.path]}.")
    if not layouts.has_members(entry):
        raise InputError(f"{entry.path} holds neither numbers nor text.")
    return _outstanding(entry, _candidates(search, entry), search)


def _lists_beside(trails: list[list[TreeEntry]], pieces: list[Piece]) -> list[Piece]:
    """The lists of names in the groups that the chosen datasets lie in."""
    parents = {trail[-2].path: trail[-2] for trail in trails if len(trail) > 1 and trail[-2].is_group}
    chosen = {piece.entry.path for piece in pieces}
    near = [
        entry for group in parents.values() if len(group.item) <= _FEW_NEIGHBOURS for entry in layouts.members(group)
    ]
    texts = [piece for piece in TableSearch(None).pieces([e for e in near if e.path not in chosen]) if piece.is_text]
    return [piece for piece in joining.name_lists(pieces + texts) if piece in texts]
