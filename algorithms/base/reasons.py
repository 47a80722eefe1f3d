"""Why a rule gives no answer for a row."""

from enum import IntEnum


class Reason(IntEnum):
    """Why a row has no decision. Where several hold, that of the earliest step in deciding is given."""

    NONE = 0
    MISSING = 1
    NO_DENSITY = 2
    TIE = 3
    NOVEL = 4
    DOUBT = 5
    UNSEEN = 6
    CLIPPED = 7
    SILENT = 8
    SHORT = 9

    @property
    def text(self) -> str:
        return (
            "",
            "missing value",
            "outside every class",
            "tie between classes",
            "unlike the training rows",
            "too doubtful",
            "unknown category",
            "clipped waveform",
            "silent waveform",
            "waveform too short",
        )[self]
