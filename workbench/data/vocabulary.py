"""What a column's name says about its role."""

from __future__ import annotations

import re
from enum import Enum, auto

from workbench.data.units import is_unit


class Hint(Enum):
    NONE = auto()
    LABEL = auto()
    # Often a label, but as often a measurement or a remark.
    MAYBE_LABEL = auto()
    BATCH = auto()
    SERIAL = auto()
    TIME = auto()
    # Who measured, or with what. A number here is a code, not a quantity.
    SETTING = auto()

    @property
    def names_things(self) -> bool:
        """Whether the exact spelling of the cells matters."""
        return self in (Hint.LABEL, Hint.BATCH, Hint.SERIAL)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NUMBERING = _words("id no nr num number nummer code name idx index # nº n°")
_LAST_WORD = {
    Hint.LABEL: _words(
        "class classes label labels result verdict outcome diagnosis judgement judgment judge decision disposition "
        "species passfail pf okng classification klasse ergebnis prüfergebnis bewertung urteil befund "
        "classe résultat resultat resultado clase risultato esito wynik klasa класс результат 判定 结果 結果"
    ),
    Hint.MAYBE_LABEL: _words(
        "status state fault defect defective failure fail failed faulty pass passed ok good target y category grade "
        "type condition quality bin hbin sbin hardbin softbin anomaly variety fehler zustand"
    ),
    Hint.BATCH: _words(
        "batch lot charge los wafer run session subject patient group tray reel panel lote lotto partia партия "
        "批次 ロット batchid lotid lotno chargennummer losnummer"
    ),
    Hint.SERIAL: _words(
        "serial sn serno serialno serialnumber seriennummer uid uuid guid barcode imei record row rowid pt point "
        "sample specimen part dut unit device item obs scan counter seq sequence unnamed probe teil номер"
    ),
    Hint.SETTING: _words(
        "operator user inspector station tester fixture site socket slot shift line machine channel cavity comment "
        "comments remark remarks note notes version firmware prüfer schicht kommentar bemerkung"
    ),
}
_TIME = _words(
    "time date timestamp datetime stamp epoch utc zeit datum uhrzeit zeitstempel temps heure fecha hora tiempo "
    "godzina czas время дата 时间 時間 日期 日時"
)
# Words that leave a time a moment, where "rise" or "cycle" make it a measured duration.
_ABOUT_TIME = _words(
    "start end elapsed unix local gmt system abs absolute rel relative of and s ms sec seconds fractional"
)


def hint(name: str, unit: str = "") -> Hint:
    words = _split(name)
    if not words:
        return Hint.NONE
    if mentions_time(name) and (set(words) <= _TIME | _ABOUT_TIME or set(words) & {"date", "timestamp", "datum"}):
        return Hint.TIME
    # Charge [C], Id [mA], NO [ppm] and Sn [%] are measurements.
    if is_unit(unit):
        return Hint.NONE
    joined = "".join(words)
    numbered = words[-1] in _NUMBERING
    while len(words) > 1 and words[-1] in _NUMBERING:
        words.pop()
    for meaning, known in _LAST_WORD.items():
        if joined in known or (words[-1] in known and (len(words) == 1 or numbered or _ends_name(words[-1]))):
            return meaning
    counts = numbered and ((len(words) == 1 and words[0] in _NUMBERING) or _split(name)[-1] not in ("index", "number"))
    return Hint.SERIAL if counts else Hint.NONE


def mentions_time(name: str) -> bool:
    return not _TIME.isdisjoint(_split(name))


def _ends_name(word: str) -> bool:
    """Test result and production lot are what their last word says. Dew point and acc y are not."""
    return word not in _words("y point pt unit charge run line part probe sample counter row scan pf pass quality")


def _split(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", re.sub(r"(?i)^unnamed: \d+$", "unnamed", name))
    return re.findall(r"[^\W_]+|#", spaced.casefold())
