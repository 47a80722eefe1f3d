"""What people call their datasets."""

from __future__ import annotations

import re

_SPLIT = re.compile(r"[xy]?(train|test|val|dev|holdout|eval)(?:ing|id|idation)?(?:[xy]|data|labels?|set)?")
_FILLERS = {"data", "set", "true", "vector", "array", "all", "id", "ids", "index", "code", "codes", "orig"}
_LABELS = {
    *("label", "labels", "class", "classes", "target", "targets", "category", "categories"),
    *("result", "results", "verdict", "outcome", "truth", "groundtruth", "diagnosis", "species"),
}
_VERDICTS = {
    *("pass", "passed", "fail", "failed", "ok", "nok", "ng", "good", "bad", "accept", "reject", "scrap"),
    *("normal", "abnormal", "healthy", "fault", "faulty", "defect", "defective", "positive", "negative", "class"),
}
_ANONYMOUS = {"x", "features", "inputs", "data", "value", "values", "signal", "samples", "array", "dataset"}


def words(name: str) -> list[str]:
    """The lower-case words of a name: `X_train2` and `xTrain` give x and train."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def split_of(name: str) -> str:
    """train, test or the like, if the name says so."""
    return next((match[1] for word in words(name) if (match := _SPLIT.fullmatch(word))), "")


def without_split(name: str) -> str:
    """The name without train or test: X_train_2 gives X_2, so that a rule finds its columns in either set."""
    return (
        re.sub(r"(?i)[ _-]?(train|test|val|dev|holdout|eval)(ing|idation|id)?(?![a-z]{2})", "", name).strip("_- ")
        or name
    )


def _core(name: str) -> list[str]:
    bare = (re.sub(r"(train|test|val)(ing|id|idation)?", "", w) if _SPLIT.fullmatch(w) else w for w in words(name))
    return [word for word in bare if word and word not in _FILLERS]


def is_label(name: str) -> bool:
    core = _core(name)
    return bool(core) and core[-1] in _LABELS


def is_response(name: str) -> bool:
    """Whether it is named y, which is a label or target beside a matrix X, but a coordinate beside a vector x."""
    return _core(name) in (["y"], ["target"], ["targets"])


def lists_classes(name: str) -> bool:
    return bool(re.search(r"class|categor|target|label|legend", name.casefold()))


def lists_columns(name: str) -> bool:
    return bool(re.search(r"col|feat|head|chan|var|field|name", name.casefold())) and not lists_classes(name)


def is_legend(name: str) -> bool:
    """A name that can only mean a list of the columns, or of the classes."""
    return bool(re.fullmatch(r"(feature|column|channel|class|label|target)_?names|columns", name.casefold()))


def lists_units(name: str) -> bool:
    return bool({"unit", "units"} & set(words(name)))


def is_verdict(name: str) -> bool:
    """Whether it names a class, as PASS, bad_parts and class_2 do, and fault_current and class do not."""
    core = set(words(name)) - _FILLERS - {"x", "parts", "samples", "features"}
    return bool(core) and core <= _VERDICTS and (core != {"class"} or bool(re.search(r"\d", name)))


def is_matrix(name: str) -> bool:
    return without_split(name) in ("X", "features", "data", "inputs")


def is_anonymous(name: str) -> bool:
    return set(words(without_split(name))) <= _ANONYMOUS


def are_numbered(names: list[str]) -> bool:
    """Whether the names are like run1, run2 and run3. Bare numbers are more often classes."""
    stems = {tuple(words(name)) for name in names}
    return len(stems) == 1 and stems != {()}
