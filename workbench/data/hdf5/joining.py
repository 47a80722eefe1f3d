"""Which of a group's datasets belong side by side, and which way up each matrix lies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from algorithms.base.errors import InputError
from algorithms.base.notes import doubt
from workbench.data import limits
from workbench.data.hdf5 import labels, naming, netcdf
from workbench.data.hdf5.fields import Piece, PieceKind, StoredColumn
from workbench.data.hdf5.stored import holds_channels
from workbench.data.hdf5.tables import TablePart
from workbench.data.vocabulary import Hint, hint

# With nothing else to go by, a matrix is taken to be transposed if it has so few rows, and so many more columns.
# With no other clue, a matrix is turned if it has this few rows, and this many times as many columns.
_FEW_ROWS = 50
_FAR_WIDER = 3
_FEWEST_PARTS = 20


def parts_of(pieces: Sequence[Piece], transposed: bool | None) -> list[TablePart]:
    """The tables that neighbouring pieces make. A part's key is its split, such as train, if it has one."""
    pieces = [labels.from_one_hot(piece) for piece in pieces]
    lists = name_lists(pieces)
    # X_train beside X_test is a split. A lone test_time is not.
    stems = Counter(naming.without_split(piece.key) for piece in pieces if naming.split_of(piece.key))
    splits = {naming.split_of(p.key) for p in pieces if stems[naming.without_split(p.key)] > 1} - {""}
    by_split: dict[str, list[Piece]] = {}
    for piece in pieces:
        if piece not in lists:
            split = naming.split_of(piece.key) if len(splits) > 1 else ""
            by_split.setdefault(split, []).append(_without_split(piece) if split else piece)
    return [
        replace(part, key=split if split and len(part.pieces) > 1 else part.key)
        for split, members in by_split.items()
        for run in _equally_long(oriented(members, lists, transposed))
        for part in _combine(run, lists)
    ]


def _without_split(piece: Piece) -> Piece:
    if piece.names or labels.is_named_label(piece):
        return piece
    turn = piece.turn
    return replace(
        piece.renamed(lambda _, name: naming.without_split(name)),
        turn=(lambda: _without_split(turn())) if turn else None,
    )


def _numbered(piece: Piece) -> Piece:
    """Columns that nothing names are called as in a text file, so that a rule fits any such matrix."""
    if piece.kind is not PieceKind.matrix or piece.names or piece.dimension:
        return piece
    stems = (piece.entry.name, naming.without_split(piece.entry.name))
    return piece.renamed(lambda at, name: f"column {at}" if name in (f"{stem}_{at}" for stem in stems) else name)


def side_by_side(pieces: Sequence[Piece], lists: Sequence[Piece], *, chosen: bool = False) -> TablePart:
    if len({piece.rows for piece in pieces}) > 1:
        lengths = ", ".join(f"{piece.entry.path} has {piece.rows:,}" for piece in pieces[:8])
        raise InputError(f"these cannot stand side by side, since their rows differ: {lengths}.")
    marked, labelled = labels.with_label([_named(piece, lists) for piece in pieces], lists, chosen=chosen)
    if sum(piece.kind is PieceKind.matrix for piece in marked) == 1:
        marked = [*map(_numbered, marked)]
    return TablePart(pieces[0].key if len(pieces) == 1 else "", tuple(marked), labelled)


def name_lists(pieces: Sequence[Piece]) -> list[Piece]:
    """The short text vectors that name columns, units or classes, and are no columns themselves."""
    matrices = [piece for piece in pieces if piece.kind is PieceKind.matrix]
    sides = {side for piece in matrices for side in (piece.rows, piece.width)}
    texts = [p for p in pieces if p.kind is PieceKind.vector and p.is_text and p.rows <= limits.MAX_COLUMNS]
    texts = [piece for piece in texts if not piece.dimension and not _names_parts(piece)]
    # The length of the table: that of a label, or else of the longest thing here.
    lengths = {p.rows for p in pieces if labels.is_named_label(p) and labels.is_discrete(p)}
    lengths = lengths or {max([*sides, *(piece.rows for piece in pieces)], default=0)}

    def is_list(piece: Piece) -> bool:
        if naming.lists_units(piece.key) and piece.rows in sides - lengths:
            return True
        fits = piece.rows in sides or naming.lists_classes(piece.key)
        about_columns = bool(matrices) and naming.lists_columns(piece.key) and _is_width(piece, matrices)
        if not (naming.is_legend(piece.key) or about_columns or (fits and piece.rows not in lengths)):
            return False
        return len(set(piece.sample(piece.rows).text())) == piece.rows

    return [piece for piece in texts if is_list(piece)]


def _names_parts(piece: Piece) -> bool:
    return hint(piece.key, "") is Hint.SERIAL and not (
        naming.lists_columns(piece.key) or naming.lists_units(piece.key) or naming.lists_classes(piece.key)
    )


def _is_width(piece: Piece, matrices: Sequence[Piece]) -> bool:
    """`feature_names` can only be about columns, even of a square matrix. Plain `names` may be about rows."""
    return naming.words(piece.key) not in (["name"], ["names"]) and any(m.width == piece.rows for m in matrices)


def oriented(pieces: Sequence[Piece], lists: Sequence[Piece], transposed: bool | None) -> list[Piece]:
    if not any(piece.turn for piece in pieces):
        return list(pieces)
    clues = _Clues(pieces, lists)
    return [clues.orient(piece, transposed) for piece in pieces]


class _Clues:
    """What a matrix's neighbours say about which of its axes runs over the parts."""

    def __init__(self, pieces: Sequence[Piece], lists: Sequence[Piece]) -> None:
        vectors = [piece for piece in pieces if piece.kind in (PieceKind.vector, PieceKind.records)]
        matrices = [piece for piece in pieces if piece.turn]
        sides = {side for piece in matrices for side in (piece.rows, piece.width)}
        self.label_rows = {piece.rows for piece in vectors if labels.is_named_label(piece)}
        self.list_rows = {p.rows for p in lists if not naming.lists_classes(p.key) or p.key == "labels"}
        # Serial numbers and codes describe parts, though a few codes may be the gains of channels.
        fitting = [piece for piece in vectors if piece.rows in sides and piece.rows >= _FEWEST_PARTS]
        self.part_rows = {piece.rows for piece in fitting if _names_parts(piece) or labels.is_discrete(piece)}
        self.vector_rows = {piece.rows for piece in vectors}
        self.dimensions = [piece.dimension for piece in vectors if piece.dimension]
        heights, widths = {piece.rows for piece in matrices}, {piece.width for piece in matrices}
        # Classes differ in their number of rows, and blocks of features in their number of columns.
        self.family_turned = None
        if len(heights) == 1 < len(widths):
            self.family_turned = min(heights) <= min(widths) or all(naming.is_verdict(m.key) for m in matrices)
        elif len(widths) == 1 < len(heights):
            self.family_turned = False

    def orient(self, piece: Piece, transposed: bool | None) -> Piece:
        if not piece.turn:
            return piece
        turned = replace(piece.turn(), alias=piece.alias)
        if transposed is not None:
            return turned if transposed else piece
        upright_score, turned_score = self._score(piece), self._score(turned)
        if upright_score != turned_score:
            return turned if turned_score > upright_score else piece
        if self.family_turned is not None:
            return turned if self.family_turned else piece
        if piece.width <= piece.rows or piece.rows == 1:
            return piece
        flat = piece.rows <= _FEW_ROWS and piece.width >= _FAR_WIDER * piece.rows
        guess = turned if flat or piece.width > limits.MAX_COLUMNS else piece
        text = (
            f"Nothing says which way up {piece.entry.path} lies. It was read as {guess.rows:,} rows "
            f"of {guess.width:,} columns: change Transposed if that is wrong."
        )
        return replace(guess, doubt=doubt(text, "transposed"))

    def _score(self, piece: Piece) -> tuple[int, ...]:
        """The strongest clue first. A vector along the short side more often describes the columns."""
        return (
            piece.rows in self.label_rows,
            bool(piece.names) or piece.width in self.list_rows,
            self.dimensions.count(piece.dimension),
            piece.rows in self.part_rows,
            piece.rows in self.vector_rows and piece.rows >= piece.width,
        )


def _equally_long(pieces: Sequence[Piece]) -> list[list[Piece]]:
    runs: dict[str | int, list[Piece]] = {}
    for piece in pieces:
        runs.setdefault(piece.dimension or piece.rows, []).append(piece)
    longest = {key: max(piece.rows for piece in run) for key, run in runs.items()}
    return [[netcdf.padded(piece, longest[key]) for piece in run] for key, run in runs.items()]


def _combine(run: list[Piece], lists: Sequence[Piece]) -> list[TablePart]:
    vectors, matrices, cubes, records = ([piece for piece in run if piece.kind is kind] for kind in PieceKind)
    has_label = any(map(labels.is_named_label, vectors))
    # Images and the like are features only if a label says so and there are no others. Waveforms may have company.
    is_alone = len(cubes) == 1 and not matrices and not records
    if not (has_label and is_alone and (len(vectors) == 1 or holds_channels(cubes[0].entry.item.shape, cubes[0].rows))):
        run = [piece for piece in run if piece.kind is not PieceKind.cube]
    apart = set(records if len(records) > 1 or (matrices and not has_label) else ())
    alike = len(matrices) > 1 and len({piece.width for piece in matrices}) == 1
    if alike and not vectors:
        apart.update(matrices)
    classes = [piece for piece in run if naming.is_verdict(piece.key)]
    if not has_label and len(classes) > 1 and classes in (run, matrices):
        apart.update(classes)
    groups = [[piece] for piece in run if piece in apart] + [[piece for piece in run if piece not in apart]]
    return [side_by_side(group, lists) for group in groups if group]


def _named(piece: Piece, lists: Sequence[Piece]) -> Piece:
    """Takes a matrix's names and units from the lists beside it, and a bare `data` vector's from its group."""
    if piece.alias and piece.kind is PieceKind.vector and piece.width == 1 and naming.is_anonymous(piece.entry.name):
        return replace(piece, fields=lambda: [piece.fields()[0].titled(piece.alias)])
    fitting = [other for other in lists if other.rows == piece.width]
    if piece.kind is not PieceKind.matrix or not fitting:
        return piece
    units = [other.sample(other.rows).text() for other in fitting if naming.lists_units(other.key)]
    titles = [other for other in fitting if not naming.lists_units(other.key)]
    titles = [other for other in titles if naming.lists_columns(other.key)] or [
        other for other in titles if not naming.lists_classes(other.key) or other.key.casefold() == "labels"
    ]
    names = piece.names or (tuple(titles[0].sample(piece.width).text()) if titles else ())

    def fields() -> list[StoredColumn]:
        return [
            field.titled(field.name if piece.names or not names else names[at], units[0][at] if units else "")
            for at, field in enumerate(piece.fields())
        ]

    return replace(piece, fields=fields, names=names)
