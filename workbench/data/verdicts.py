"""Reading a tester's verdicts: PASS, FAIL(+), NG, Skipped and their like."""

from __future__ import annotations

import re
from enum import IntEnum

import numpy as np

from algorithms.base.arrays import Bools
from workbench.data.dataset import Column
from workbench.data.vocabulary import squeezed

_PASSED = re.compile(
    r"p|pass(?:ed)?|ok(?:ay)?|good|normal|healthy|io|gut|bestanden|accept(?:ed)?|go|true|yes|success|conforme|合格|годен"
    r"|bon|bueno|buono|aprobado|aprovado|réussi|accepté|良品|通过"
)
_FAILED = re.compile(
    r"f|fail.*|(?:low|high|up)?ng|nok|notok|bad|nio|schlecht|nichtbestanden|reject(?:ed)?|nogo|false|no|nonconforme|不合格|брак"
    r"|mauvais|malo|scarto|rechazado|reprovado|échec|refusé|noconforme|不良品?|失败"
)
_UNJUDGED = re.compile(
    r"|skip(?:ped)?|done|n[at]|none|info|log(?:ged)?|un(?:test|set)\w*|not(?:run|tested|executed)|ignored|bypass\w*"
    r"|running|pending|warning"
)
# These pass or fail according to the question in the column's name.
ANSWERS = frozenset({"true", "false", "yes", "no"})
_PASS_FLAG, _FAIL_FLAG = r"(?:is)?(?:pass(?:ed)?|ok)(?:fail|flag)?", r"(?:is)?fail(?:ed)?(?:flag)?"
_MOST_WORDS = 30


class Verdict(IntEnum):
    """What a tester's word says about a part."""

    NONE = 0
    PASSED = 1
    FAILED = 2


def verdict_of(word: str) -> Verdict:
    """What a word says of a part. An unfamiliar one, such as ERROR, fails it: none passes by a word not understood."""
    key = squeezed(word)
    return Verdict.PASSED if _PASSED.fullmatch(key) else Verdict.NONE if _UNJUDGED.fullmatch(key) else Verdict.FAILED


def passed_rows(label: Column) -> Bools:
    """Which rows have a class that means passed."""
    codes, levels = label.coded()
    return np.array([*(verdict_of(level) == Verdict.PASSED for level in levels), False])[codes]


def is_verdict_column(column: Column) -> bool:
    """Whether it is text with PASS, FAIL or OK, or in which most of the different words are familiar verdicts."""
    if not column.levels or len(column.levels) > _MOST_WORDS:
        return False
    keys = [key for key in map(squeezed, column.levels) if not _UNJUDGED.fullmatch(key)]
    known = [key for key in keys if _PASSED.fullmatch(key) or _FAILED.fullmatch(key)]
    return bool({"pass", "passed", "fail", "failed", "ok"} & {*keys}) or 2 * len(known) > len(keys)


def is_flag(column: Column) -> bool:
    """Whether its name says what a 1 means, as Passed and Failed do."""
    return bool(re.fullmatch(f"{_PASS_FLAG}|{_FAIL_FLAG}", squeezed(column.name)))


def fails_when_set(column: Column) -> bool:
    return bool(re.fullmatch(_FAIL_FLAG, squeezed(column.name)))
