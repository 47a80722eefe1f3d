"""Short names for a method with its options set, and for a class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from algorithms.base.options import Options, describe
from algorithms.methods import AnyLearner


def own_options(options: Options) -> dict[str, Any]:
    """The options that are not at their defaults, as `Settings` holds them."""
    values = ((option, getattr(options, option.name)) for option in describe(type(options)))
    return {option.name: value for option, value in values if value != option.default}


def option_phrases(options: Options, names: Sequence[str]) -> list[str]:
    """The named options in a few words each, such as 'step 0.01' and 'pocket off'."""
    return [_phrase(name.replace("_", " "), getattr(options, name)) for name in names]


def distinct_names(learners: Sequence[AnyLearner]) -> list[str]:
    """A name for each learner: its method, and the options that set it apart from its kin or from the defaults."""
    names = []
    for learner in learners:
        kin = [other.options for other in learners if other.method == learner.method]
        every = [option.name for option in describe(type(learner.options))]
        differing = [name for name in every if len({getattr(options, name) for options in kin}) > 1]
        phrases = option_phrases(learner.options, differing or list(own_options(learner.options)))
        names.append(", ".join([learner.method, *phrases]))
    return names


def class_phrase(name: str) -> str:
    """A class's name for use in a sentence, where a bare '1' or 'B' would not read as a class."""
    return name if len(name) > 1 and name[0].isalpha() else f"class {name}"


def _phrase(name: str, value: object) -> str:
    if isinstance(value, bool):
        return name if value else f"{name} off"
    parts = value if isinstance(value, tuple) else ("automatic" if value is None else value,)
    return " ".join([name, *(f"{part:g}" if isinstance(part, float) else str(part) for part in parts)])
