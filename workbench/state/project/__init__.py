"""Project files, and the drafts from which unsaved work is recovered.

`records` is the format and `container` its HDF5 file. `tables` and `work` convert to and from the records,
`links` stands in for paths, `migration` updates old records, and `files` and `drafts` put them together.
Call reading and writing on a worker.
"""

PROJECT_SUFFIX = ".quadric"
