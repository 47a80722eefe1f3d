"""Following a tester's files for a fixed rule, for `quadric apply --follow` and for the window."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from algorithms.base.errors import InputError
from workbench.analysis.origin import Origin
from workbench.analysis.repeating import as_recorded, repeated
from workbench.data.dataset import Dataset
from workbench.data.matching import matched
from workbench.data.options import ReadOptions

if TYPE_CHECKING:
    from workbench.data.following import Follower
    from workbench.export.rulefile import StoredRule


def follower_for(
    stored: StoredRule,
    origin: Origin,
    corrected: Callable[[Dataset], Dataset] = lambda dataset: dataset,
    ignored: Collection[Path] = (),
    clock: Callable[[], float] = time.time,
) -> Follower:
    """A follower that reads the origin's files as the rule's own were read. `corrected` makes the user's edits."""
    from workbench.data.following import Follower, Wanted

    if why := why_not_followed(origin):
        raise InputError(why)
    rule = stored.rule.narrowed()

    def options_for(path: Path) -> ReadOptions:
        return repeated(stored, msgspec.structs.replace(origin, paths=(str(path),))).options

    def check(table: Dataset) -> None:
        matched(corrected(as_recorded(stored, table)), rule.inputs)

    tests = {each.name: each.unit for each in (*rule.inputs, *rule.optional_inputs)}
    settings = stored.provenance.settings
    features = settings.get("features")
    known = [*(features if isinstance(features, list) else ()), *map(settings.get, ("label", "target", "group"))]
    wanted = Wanted(options_for, check, tests, [name for name in known if isinstance(name, str)])
    return Follower(list(map(Path, origin.paths)), wanted, ignored, clock)


def why_not_followed(origin: Origin) -> str:
    """Why rows that are read in this way cannot be judged as they come, or nothing."""
    options = origin.options
    if not origin.paths:
        return "Only a file or a folder can be followed."
    if options.join or options.join_key is not None:
        return "Files that are joined cannot be followed, since a part is in several of them."
    if options.retests in ("first", "last"):
        return f"While a file is followed every run is judged, so it cannot keep only the {options.retests} of a part."
    return "A table with a last data line does not grow, so it cannot be followed." if options.last_line else ""
