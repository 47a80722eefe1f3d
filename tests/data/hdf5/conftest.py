import itertools
import shutil
from pathlib import Path

import h5py
import pytest

from workbench.data.hdf5 import read_hdf5
from workbench.data.options import ReadOptions


@pytest.fixture
def saved(tmp_path):
    """Writes {path: values or (values, attributes)} to a new file."""
    numbers = itertools.count()

    def save(contents, **file_options):
        path = tmp_path / f"file{next(numbers)}.h5"
        with h5py.File(path, "w", **file_options) as file:
            for name, content in contents.items():
                values, attributes = content if isinstance(content, tuple) else (content, {})
                file[name] = values
                if attributes:
                    file[name].attrs.update(attributes)
        return path

    return save


@pytest.fixture
def read(saved):
    def read(source, table=None, **options):
        path = source if isinstance(source, Path) else saved(source)
        return read_hdf5(path, ReadOptions(table=table, **options))

    return read


@pytest.fixture
def cells():
    """A data set as {heading: its cells joined by bars}."""
    return lambda dataset: {column.heading: "|".join(column.text()) for column in dataset.columns}


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    shutil.unpack_archive(Path(__file__).with_name("samples.zip"), folder)
    return folder
