"""HDF5 files: finding their tables, reading, browsing and writing.

The HDF5 library crashes or loops for ever on some damaged files, so only a child process lets it see one.
`reader` and `process` run in the caller; `worker` and all that it imports run in the child.
"""

from workbench.data.hdf5.messages import Node, TablePreview
from workbench.data.hdf5.reader import children, hdf5_chunks, is_hdf5, preview, read_hdf5
from workbench.data.hdf5.writer import write_hdf5

__all__ = ["Node", "TablePreview", "children", "hdf5_chunks", "is_hdf5", "preview", "read_hdf5", "write_hdf5"]
