"""Finding a recording's sample rate beside its channels."""

from __future__ import annotations

import math
import posixpath
import re
from contextlib import suppress

import numpy as np

from algorithms.base.errors import InputError
from workbench.data.hdf5 import layouts
from workbench.data.hdf5.tables import CandidateTable
from workbench.data.hdf5.tree import UNREADABLE, TreeEntry

_RATE = re.compile(r"(?:fs|sr|srate|sfreq|(?:sample|sampling|samp)_?(?:rate|freq|frequency))(?:_?hz)?", re.IGNORECASE)
_FEW_NEIGHBOURS = 200


def sample_rate(root: TreeEntry, table: CandidateTable) -> float | None:
    """In hertz, from an attribute or a single number called fs or the like. The nearest to the table wins."""
    first = table.pieces[0].entry
    with suppress(InputError, *UNREADABLE):
        for entry in (first, *reversed(layouts.locate(root, posixpath.dirname(first.path)))):
            values = [entry.attribute(name) for name in entry.item.attrs if _RATE.fullmatch(str(name))]
            if entry.is_group and len(entry.item) <= _FEW_NEIGHBOURS:
                near = (entry.child(link) for link in entry.links() if _RATE.fullmatch(str(link)))
                values += [np.ravel(each.item[()]) for each in near if each.is_dataset and each.item.size == 1]
            for value in values:
                if value.size == 1 and value.dtype.kind in "iuf" and 0 < value[0] < math.inf:
                    return float(value[0])
    return None
