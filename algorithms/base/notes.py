"""Notes for the user that also tell the program what they are about, so that no logic reads their words."""

from __future__ import annotations

from enum import StrEnum, auto


class Topic(StrEnum):
    """What a note is about."""

    other = auto()
    left_out = auto()  # rows or features that a fit did not use
    no_label = auto()
    proposal = auto()  # how roles were proposed, which is beside the point for a finished rule
    damaged = auto()
    step = auto()  # what a table step did


class Note(str):
    """A sentence with its topic. `options` names the reading options that settle it, if it is a doubt."""

    topic: Topic
    options: tuple[str, ...]

    def __new__(cls, text: str, topic: Topic = Topic.other, options: tuple[str, ...] = ()) -> Note:
        note = super().__new__(cls, text)
        note.topic, note.options = topic, options
        return note


def as_note(text: str) -> Note:
    """A plain string is a note of no particular topic."""
    return text if isinstance(text, Note) else Note(text)


def doubt(text: str, *options: str) -> Note:
    return Note(text, options=options)


def about(name: str, text: str) -> Note:
    """The note with a file's name in front."""
    return Note(f"{name}: {text}", as_note(text).topic, as_note(text).options)


def omission(text: str) -> Note:
    return Note(text, Topic.left_out)
