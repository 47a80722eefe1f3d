"""Project files, and the drafts from which unsaved work is recovered.

`records` is the format and `container` its HDF5 file. `tables` and `work` convert to and from the records,
and `files` and `drafts` put them together. Reading and writing are slow, so call them on a worker.
"""

PROJECT_SUFFIX = ".quadric"
