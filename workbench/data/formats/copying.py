"""Copying the arrays of a MATLAB 5, npy or npz file into an HDF5 file in memory. Nothing is unpickled."""

from __future__ import annotations

import math
import re
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, cast

import h5py
import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.formats.files import ADVICE, seekable
from workbench.data.limits import check_memory, check_unpacked
from workbench.data.packed import is_npz, is_packed
from workbench.data.readers import MATLAB_5, NPY, start_of

# The attribute of an empty group that says why its array could not be copied.
PROBLEM = "quadric_problem"
_MOST_OBJECTS = 20_000
_HELD_BYTES = 2**20
# A recorder's running number before each channel, as in X118_DE_time and X118RPM.
_RUN_NUMBER = re.compile(r"[A-Za-z]\d{3,}_?(?=[A-Za-z])")


class Copy(h5py.File):  # type: ignore[misc]
    """An HDF5 file in memory. A large array of numbers is only declared in it, and `held` as it is."""

    def __init__(self, path: Path) -> None:
        name = f"{path} in memory"
        super().__init__(name, "w", driver="core", backing_store=False, track_order=True, block_size=2**20)
        self.held: dict[h5py.Dataset, NDArray[Any]] = {}

    def add(self, group: h5py.Group, name: str, array: NDArray[Any]) -> h5py.Dataset:
        if array.dtype.kind not in "fiu" or array.nbytes < _HELD_BYTES:
            return group.create_dataset(name, data=array)
        dataset = group.create_dataset(name, array.shape, array.dtype)
        self.held[dataset] = array
        return dataset


def copied(path: Path, advance: Callable[[int], None]) -> Copy | None:
    """None for a file of any other kind. `advance` is told the bytes that are about to be read."""
    start, npz = start_of(path), is_npz(path)
    if not (npz or re.match(NPY + b"|" + MATLAB_5, start, re.DOTALL)):
        return None
    advance(path.stat().st_size)
    copy = Copy(path)
    try:
        if npz:
            _copy_archive(path, copy)
        else:
            with seekable(path, Monitor()) as file:
                size = file.seek(0, 2)
                file.seek(0)
                if re.match(NPY, start):
                    _copy_npy(file, size, copy, "data", None if is_packed(path) else path)
                else:
                    _copy_matlab(file, size, copy)
    except BaseException:
        copy.close()
        raise
    return copy


def _copy_archive(path: Path, copy: Copy) -> None:
    with zipfile.ZipFile(path) as archive:
        _check_room(sum(item.file_size for item in archive.infolist()), path.stat().st_size)
        for item in archive.infolist():
            with archive.open(item) as file:
                _copy_npy(file, item.file_size, copy, item.filename.removesuffix(".npy").replace("/", "_"))


def _copy_npy(file: IO[bytes], size: int, copy: Copy, name: str, path: Path | None = None) -> None:
    """Given the `path` of the file, plain numbers are not copied but left there."""
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, is_column_major, dtype = read_header(file)
    if dtype.hasobject:
        copy.create_group(name).attrs[PROBLEM] = "it holds pickled Python objects, which are not safe to load"
        return
    if (claimed := math.prod(shape) * max(dtype.itemsize, 1)) > size:
        raise InputError(f"it is cut off or damaged: {name} claims {claimed:,} bytes, and has {size:,}.")
    if path and shape and 0 < claimed <= size - file.tell() and dtype.kind in "fiu" and not is_column_major:
        copy.create_dataset(name, shape, dtype, external=[(path, file.tell(), claimed)])
        return
    file.seek(0)
    copy.add(copy, name, _storable(npy.read_array(file, allow_pickle=False)))


def _storable(array: NDArray[Any]) -> NDArray[Any]:
    """HDF5 has no type for NumPy's text and times."""
    if array.dtype.names:
        parts = {name: _storable(array[name]) for name in array.dtype.names}
        records = np.empty(array.shape, [(name, part.dtype, part.shape[array.ndim :]) for name, part in parts.items()])
        for name, part in parts.items():
            records[name] = part
        return records
    if array.dtype.kind == "m":
        return np.asarray(array / np.timedelta64(1, "s"))
    return np.strings.encode(array.astype(str), errors="replace") if array.dtype.kind in "UM" else array


def _check_room(unpacked: int, size: int) -> None:
    check_unpacked(unpacked, size, "it")
    check_memory(2 * unpacked, "it", ADVICE)


def _copy_matlab(file: IO[bytes], size: int, copy: Copy) -> None:
    import scipy.io

    with warnings.catch_warnings(action="ignore"):
        _check_room(8 * sum(math.prod(shape) for _, shape, kind in _declared(file) if kind != "sparse"), size)
        file.seek(0)
        variables = {
            name: value for name, value in scipy.io.loadmat(cast(Any, file)).items() if not name.startswith("__")
        }
    numbers = {found[0].rstrip("_") for name in variables if (found := _RUN_NUMBER.match(name))}
    writer = _MatlabWriter(copy)
    for name in list(variables):
        # The channels of one file are to match those of the next.
        plain = _RUN_NUMBER.sub("", name, 1) if len(numbers) == 1 and _RUN_NUMBER.match(name) else name
        writer.put(copy, name if plain in variables or plain in copy else plain, variables.pop(name))


def _declared(file: IO[bytes]) -> list[tuple[str, tuple[int, ...], str]]:
    import scipy.io

    try:
        return list(scipy.io.whosmat(cast(Any, file)))
    except TypeError:  # an object, such as a table, declares no shape
        return []


class _MatlabWriter:
    """Lays values out as MATLAB 7.3 does: axes reversed, text as 16-bit codes, and cells as references."""

    def __init__(self, file: Copy) -> None:
        self._file, self._objects = file, 0

    def put(self, group: h5py.Group, name: str, value: Any) -> Any:
        self._objects += 1
        if self._objects > _MOST_OBJECTS:
            raise InputError(f"it holds over {_MOST_OBJECTS:,} cells and fields. Save its numbers as a matrix.")
        if problem := _problem(value):
            (item := group.create_group(name)).attrs[PROBLEM] = problem
        elif not value.size:
            item = _classed(group.create_dataset(name, data=value.shape), "double")
            item.attrs["MATLAB_empty"] = 1
        elif value.dtype.names:
            item = _classed(group.create_group(name, track_order=True), "struct")
            self._put_fields(item, value)
        elif value.dtype.kind == "O" and (column := _as_column(value)) is not None:
            item = self.put(group, name, column)
        elif value.dtype.kind == "O":
            item = _classed(group.create_dataset(name, data=self._references(value)), "cell")
        elif value.dtype.kind == "U":
            codes = np.ascontiguousarray(value.ravel()).view(np.uint32).reshape(value.size, -1)
            item = _classed(group.create_dataset(name, data=codes.T), "char")
        else:
            item = _classed(self._file.add(group, name, value.T), "double")
        return item

    def _put_fields(self, group: h5py.Group, struct: NDArray[Any]) -> None:
        fields = {name: struct[name] for name in struct.dtype.names or ()}
        whole = {name: cells.item() if struct.size == 1 else _as_column(cells) for name, cells in fields.items()}
        plain = struct.size == 1 or all(value is not None for value in whole.values())
        for name, cells in fields.items():
            if plain:
                self.put(group, name, whole[name])
            else:
                group[name] = self._references(cells)

    def _references(self, cells: NDArray[Any]) -> NDArray[Any]:
        hidden = self._file.require_group("#refs#")
        references = [self.put(hidden, str(self._objects), cell).ref for cell in cells.T.flat]
        return np.array(references, h5py.ref_dtype).reshape(cells.T.shape)


def _as_column(cells: NDArray[Any]) -> NDArray[Any] | None:
    """A long vector of single numbers or texts as one array, since a reference to each would be slow."""
    if cells.size < 100 or cells.size != max(cells.shape):
        return None
    if not all(type(cell) is np.ndarray and cell.size <= 1 for cell in cells.flat):
        return None
    kinds = {cell.dtype.kind for cell in cells.flat if cell.size}
    if kinds == {"U"}:
        return np.array([cell.item() if cell.size else "" for cell in cells.flat])
    return np.array([[cell.item() if cell.size else np.nan] for cell in cells.flat]) if kinds <= set("biuf") else None


def _problem(value: Any) -> str:
    if type(value).__name__ in ("MatlabOpaque", "MatlabFunction"):
        return "it is a MATLAB object such as a table, whose layout is not published: use writetable, or save a matrix"
    if isinstance(value, np.ndarray):
        return ""
    return "it is a sparse matrix: save full(...) of it" if hasattr(value, "nnz") else "it is damaged"


def _classed(item: Any, kind: str) -> Any:
    item.attrs["MATLAB_class"] = np.bytes_(kind)
    return item
