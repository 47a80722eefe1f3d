"""Walking the tree for everything that could be the user's table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from algorithms.base.errors import InputError
from algorithms.base.notes import Note, as_note, doubt
from algorithms.base.phrases import listed
from workbench.data.hdf5 import frames, joining, labels, layouts, matlab, naming, native
from workbench.data.hdf5.fields import Piece, PieceKind
from workbench.data.hdf5.tables import CandidateTable, TablePart, stacked
from workbench.data.hdf5.tree import UNREADABLE, TreeEntry, check_count, check_depth, damaged
from workbench.data.limits import MAX_CLASSES

# A table's standing: offered only, found by its shape, named by NeXus as data, and as the default data.
OFFERED, FOUND, NEXUS_DATA, NEXUS_DEFAULT = -1, 0, 1, 2


@dataclass
class GroupContents:
    """What a group holds. If that is one piece and nothing else, the group may be only its wrapping."""

    tables: list[CandidateTable] = field(default_factory=list)
    only: Piece | None = None


class TableSearch:
    """One walk of a file's tree. `problems` says what could not be read, by path."""

    def __init__(self, transposed: bool | None) -> None:
        self.transposed = transposed
        # By path, why something was left out.
        self.problems: dict[str, str] = {}
        # Stacks that can be asked for by name, though nothing suggests that they are classes.
        self.stacks: list[CandidateTable] = []
        self.cubes: list[Piece] = []
        # Lists such as feature_names, which may lie anywhere in the file.
        self.legends: list[Piece] = []
        self._seen: dict[object, str] = {}
        self._objects = 0

    def tables(self, group: TreeEntry) -> list[CandidateTable]:
        """The tables in a group, largest first. One that several links lead to is listed once."""
        tables = sorted(self._visit(group, 0, default=True).tables, key=lambda t: (-t.standing, -t.rows * t.width))
        distinct: dict[object, CandidateTable] = {}
        for table in tables:
            distinct.setdefault((len(table.parts), frozenset(p.entry.identity for p in table.pieces)), table)
        return list(distinct.values())

    def pieces(self, members: Sequence[TreeEntry]) -> list[Piece]:
        found = []
        for entry in members:
            try:
                piece = layouts.piece_of(entry)
            except InputError as error:
                self.problems[entry.path] = Note(str(error).rstrip("."), as_note(error.args[0]).topic)
            except (*UNREADABLE, IndexError, AttributeError) as error:
                self.problems[entry.path] = damaged(error, ", or of a type that cannot be read")
            else:
                found += [piece] if piece else []
        return found

    def _visit(self, group: TreeEntry, depth: int, *, default: bool) -> GroupContents:
        check_depth(depth)
        if first := self._seen.get(group.identity):
            if group.path.startswith(first.rstrip("/") + "/"):
                self.problems[group.path] = f"it is a link back to {first}"
            return GroupContents()
        self._seen[group.identity] = group.path
        if native.is_native(group) and (table := native.native_table(group)):
            return GroupContents([table])
        pieces, inner = self._contents(group)
        below = {}
        for entry in inner:
            found = self._visit(entry, depth + 1, default=default and group.text("default") == entry.name)
            if found.only:
                pieces.append(replace(found.only, alias=entry.name))
            elif found.tables:
                below[entry.name] = found.tables
        self.legends += [p for p in pieces if p.is_text and not p.alias and naming.is_legend(p.key)]
        self.cubes += [piece for piece in pieces if piece.kind is PieceKind.cube and not piece.alias]
        tables = self._tables(group, _signal_last(group, pieces), below)
        if group.text("NX_class") == "NXdata":
            return GroupContents(
                [replace(table, standing=NEXUS_DEFAULT if default else NEXUS_DATA) for table in tables]
            )
        return GroupContents(tables, pieces[0] if len(pieces) == 1 and not below and not pieces[0].dimension else None)

    def _contents(self, group: TreeEntry) -> tuple[list[Piece], list[TreeEntry]]:
        """The pieces that lie directly in a group, and the members to look into."""
        if matlab.is_struct_array(group):
            members = [group.child(link) for link in group.links()]
            pieces = self.pieces(members)
            inner = layouts.members(group) if len(pieces) < len(members) else []
        else:
            members = layouts.members(group)
            pieces = self.pieces(members)
            taken = {piece.entry.path for piece in pieces}
            inner = [e for e in members if e.path not in taken and e.path not in self.problems and _is_open(e)]
        self._objects += len(members)
        # Counting ahead brings the refusal sooner.
        check_count(self._objects + sum(len(e.item) for e in inner if e.is_group and e.element is None))
        return pieces, inner

    def _tables(
        self, group: TreeEntry, pieces: list[Piece], below: dict[str, list[CandidateTable]]
    ) -> list[CandidateTable]:
        parts = joining.parts_of(pieces, self.transposed)
        own = [CandidateTable(_name(group, part, parts), (part,)) for part in parts]
        _adopt_label(own, below)
        neighbours = [table.parts[0] for table in own if len(table.pieces) == 1]
        for key, tables in below.items():
            main = [table for table in tables if not is_slight(table)]
            if len(main) == 1 == len(main[0].parts):
                neighbours.append(replace(main[0].parts[0], key=key))
        tables = own + [table for tables in below.values() for table in tables]
        return tables if group.element is not None else self._with_stack(group, neighbours, tables)

    def _with_stack(
        self, group: TreeEntry, neighbours: list[TablePart], tables: list[CandidateTable]
    ) -> list[CandidateTable]:
        """Neighbours with the same columns may be one class each."""
        families: dict[object, list[TablePart]] = {}
        for part in neighbours:
            if part.rows > 1 and not all(piece.is_text or piece.dimension for piece in part.pieces):
                families.setdefault(part.form, []).append(part)
        family = max(families.values(), key=lambda f: (len(f) > 1, sum(p.rows * p.width for p in f)), default=[])
        if not 2 <= len(family) <= MAX_CLASSES:
            return tables
        keys = [part.key for part in family]
        stack = stacked(f"{group.path.strip('/')}/*".lstrip("/"), family)
        verdicts = any(map(naming.is_verdict, keys)) and not family[0].labelled
        doubtful = family[0].labelled or family[0].width == 1 or naming.are_numbered(keys)
        if not verdicts and (doubtful or any(map(naming.split_of, keys)) or any(t.standing > FOUND for t in tables)):
            self.stacks.append(stack)
            return tables
        said = f"{listed(keys)} have the same columns, and were stacked with their names as the class."
        # Many short vectors in a class may be its parts rather than its columns.
        sure = all(map(naming.is_verdict, keys)) and len(family[0].pieces) <= max(family[0].rows, 3)
        unsure = doubt(f"{said} If that is wrong, choose another table.", "table")
        stack = replace(stack, notes=(said,)) if sure else replace(stack, doubts=(unsure,))
        members = set(stack.pieces)
        return [stack, *(replace(t, standing=OFFERED) if members & set(t.pieces) else t for t in tables)]


def is_slight(table: CandidateTable) -> bool:
    """Whether it has only one column or one row, which is more often a setting or an axis than the data."""
    return table.width == 1 or table.rows == 1


def _is_open(entry: TreeEntry) -> bool:
    """Whether to look inside. PyTables keeps its indexes in hidden groups."""
    if entry.is_dataset:
        return matlab.class_of(entry) == "cell" and layouts.has_members(entry)
    return entry.is_group and not frames.is_frame(entry) and entry.text("CLASS") != "TINDEX"


def _signal_last(group: TreeEntry, pieces: list[Piece]) -> list[Piece]:
    """NeXus names a plot's axes, which belong before its signal."""
    axes = group.texts("axes")
    return sorted(pieces, key=lambda piece: piece.key not in axes)


def _name(group: TreeEntry, part: TablePart, parts: list[TablePart]) -> str:
    folder, paths = group.path.strip("/"), [piece.entry.path.strip("/") for piece in part.pieces]
    if len(paths) == 1:
        return paths[0]
    if folder and sum(len(other.pieces) > 1 for other in parts) == 1:
        return folder
    own = part.key if sum(other.key == part.key for other in parts) == 1 else ""
    if not own and not part.pieces[0].dimension and len(paths) <= 3:
        return "+".join(paths)
    own = own or f"{part.pieces[0].dimension or part.pieces[0].key} and {len(paths) - 1} more"
    return f"{folder}/{own}".lstrip("/")


def _adopt_label(own: list[CandidateTable], below: dict[str, list[CandidateTable]]) -> None:
    """Joins a label, and the vectors beside it, to the one other table of that length in a nearby group."""
    plain = [(home, table) for home in (own, *below.values()) for table in home if len(table.parts) == 1]
    donors = [(home, table) for home, table in plain if _is_label_and_vectors(table)]
    if len(donors) != 1:
        return
    [(home, donor)] = donors
    fitting = [(other, table) for other, table in plain if table.rows == donor.rows and other is not home]
    if len(fitting) != 1:
        return
    [(other, table)] = fitting
    # The same columns without the label are a set to be judged, not more features.
    if not table.parts[0].labelled and not {p.key for p in table.pieces} & {p.key for p in donor.pieces}:
        part = joining.side_by_side([*table.pieces, *donor.pieces], [])
        other[other.index(table)] = replace(table, name=f"{table.name}+{donor.name}", parts=(part,))
        home.remove(donor)


def _is_label_and_vectors(table: CandidateTable) -> bool:
    labelled = any(labels.is_named_label(piece, beside_matrix=table.width == 1) for piece in table.pieces)
    return labelled and all(piece.kind is PieceKind.vector for piece in table.pieces)
