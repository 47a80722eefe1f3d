"""What a column's name says about its role."""

from __future__ import annotations

import re
import unicodedata
from enum import Enum, IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from workbench.data.limits import MAX_COLUMNS
from workbench.units import is_unit


class Hint(Enum):
    """What a column's name suggests that it holds."""

    NONE = auto()
    LABEL = auto()
    # Often a label, but as often a measurement or a remark.
    MAYBE_LABEL = auto()
    BATCH = auto()
    SERIAL = auto()
    TIME = auto()
    # Who measured, or with what. A number here is a code, not a quantity.
    SETTING = auto()
    # Where a part lay, if the file is a production log.
    POSITION = auto()

    @property
    def names_things(self) -> bool:
        """Whether the exact spelling of the cells matters."""
        return self in (Hint.LABEL, Hint.BATCH, Hint.SERIAL)


class Naming(IntEnum):
    """How surely a column of identifiers names physical parts, the surest last."""

    # A row counter, a clock, a file, or the serial number of the tester.
    NEVER = auto()
    # Part number, article: usually the type of product.
    DOUBTFUL = auto()
    ID = auto()
    PART = auto()
    SERIAL = auto()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NUMBERING = _words("id ids no nr num number nummer code name idx index # nº n°")
_SERIALS = _words(
    "serial sn serno sernum serialno serialnum serialnumber seriennummer seriennr barcode imei ecid dmc "
    "datamatrix qrcode serie série seriale matricola seryjny серийный 条码 序列号 シリアル シリアル番号 製造番号"
)
_PARTS = _words(
    "part dut uut eut unit device sample specimen probe teil bauteil prüfling pièce pieza pezzo die chip "
    "partid partnb dutid uutid unitid deviceid dieid chipid"
)
_COUNTERS = _words("record row rowid pt point obs scan counter seq sequence unnamed index idx step cycle test 序号")
_PRODUCTS = _words("product item article model order material type sku program recipe error name code")
_RUNS = _words("run session file filename datei lauf")
_LAST_WORD = {
    Hint.LABEL: _words(
        "class classes label labels result verdict outcome diagnosis judgement judgment judge decision disposition "
        "species passfail passfg passflag pf okng classification klasse ergebnis prüfergebnis bewertung urteil befund "
        "classe résultat resultat resultado clase risultato esito wynik klasa класс результат 判定 结果 結果"
    ),
    Hint.MAYBE_LABEL: _words(
        "status state fault defect defective failure fail failed faulty pass passed ok good target y category grade "
        "type condition quality bin hbin sbin hardbin softbin anomaly variety fehler zustand "
        "statut estado stato "
        "ng nok survived errcode errorcode failcode fehlercode prediction predicted"
    ),
    Hint.BATCH: _words(
        "batch lot charge los wafer run session subject patient group tray reel panel lote lotto partia партия "
        "subgroup lotnumber lotnr batchno waferid fertigungslos fertigungsauftrag lauf messreihe partie oblea parti "
        "批 晶圆 ウェハ 로트 批次 ロット batchid lotid lotno chargennummer losnummer auftrag sublot workorder 批号"
    ),
    Hint.SERIAL: _SERIALS
    | _PARTS
    | _words(
        "uid uuid guid record row rowid pt point item obs scan counter seq sequence unnamed номер identifier "
        "序号 编号 番号"
    ),
    Hint.SETTING: _words(
        "operator user inspector station tester fixture site socket slot shift line machine channel cavity comment "
        "comments remark remarks note notes version firmware prüfer schicht kommentar bemerkung "
        "board rep replicate rev revision head nest handler retest fold split prüfplatz turno poste 工位 "
        "testnum totaltests year month day hour minute jahr monat"
    ),
    Hint.POSITION: _words("coord xcoord ycoord diex diey xdie ydie xloc yloc locx locy col"),
}
_ONLY_ALONE = _words(
    "y point pt unit charge run line part probe sample counter row scan pf quality head fold split col "
    "year month day hour minute die chip"
)
_TIME = _words(
    "time date timestamp datetime stamp epoch utc zeit datum uhrzeit zeitstempel temps heure fecha hora tiempo "
    "millis micros uptime godzina czas время дата 时间 時間 日期 日時"
)
# Words that leave a time a moment, where "rise" or "cycle" make it a measured duration.
_ABOUT_TIME = _words(
    "start end elapsed unix local gmt system abs absolute rel relative of and s ms sec seconds fractional "
    # How long a test took tells whether it was cut short by a failure.
    "t test total execution stop string"
)
# German, Chinese and Japanese join their words.
_ENDINGS = {Hint.LABEL: ("ergebnis", "判定", "结果", "結果"), Hint.SERIAL: ("nummer", "番号", "编号")}
_LIMIT = _words(
    "lsl usl lcl ucl ll ul limit lim lolim hilim lolimit hilimit spec tol tolerance nominal ugw ogw 上限 下限"
)
_SIDES = ("lo|low|lower|min|mini|minimum|m[ií]nimo|мин", "hi|high|upper|max|maxi|maximum|m[aá]ximo|massimo|макс")
_SPEC = "(?:spec(?:ification)?|limits?|lim|bound)+"
_GRENZE = "(?:er?)?(?:toleranz)?grenz(?:e|wert)"
_FOREIGN = (
    f"ugw|utg|unter{_GRENZE}|l[ií]m(?:ite)?(?:inf(?:[eé]ri[eo]u?re?)?|basse)|下限[值値]?",
    f"ogw|otg|ober{_GRENZE}|l[ií]m(?:ite)?(?:sup(?:[eé]ri[eo]u?re?)?|haute)|上限[值値]?",
)
_LIMIT_NAMES = [
    re.compile(rf"(?:test)?(?:(?:{side}){_SPEC}|{_SPEC}(?:{side}|{letter})|{letter}(?:[st]?l|limit|lim)|{foreign})")
    for side, letter, foreign in zip(_SIDES, ("l", "[uh]"), _FOREIGN, strict=True)
]
_BOUND_NAMES = [re.compile(rf"(?:{side})(?:val|value)?") for side in _SIDES]
_MAY_BE_LIMIT = re.compile(r"lo|hi|m[ií]n|m[aá]x|massimo|upper|l[ií]m|spec|[luh][st]?l|[uo]t?g|grenz|мин|макс|限")
_NOMINAL = re.compile(r"(?:nom(?:inal)?|target|design|soll|nenn)(?:val|value|wert|mass)?|typ(?:ical)?|設計値|标称值")
# Not UTol, which is the upper in English and the lower in German.
_TOLERANCES = [
    re.compile(rf"(?:{side})(?:tol(?:erance|eranz)?|abmass)|tol(?:erance|eranz)?(?:{side})")
    for side in (f"-|minus|neg|l|unt(?:ere[rs]?)?|{_SIDES[0]}", rf"\+|plus|pos|o|up|ob(?:ere[rs]?)?|{_SIDES[1]}")
]
_EXCESS = re.compile(r"\bout ?(?:of)? ?(?:tol|tolerance|spec|limits?)\b|\boot\b|\bexceed(?:ance)?\b|überschreitung")
_BOUNDS = _words("low high lo hi lower upper")
_EQUIPMENT = _words("tester station fixture instrument meter dmm handler socket card loadboard equipment reference")
_PLACE = "(?:die|chip|wafer|map|coord|coordinate|koordinate|loc|location|pos|position|index|idx|addr|no|坐标|座標)*"
_COORDINATE = re.compile(f"{_PLACE}(?:(?P<x>x|col|column|spalte)|y|row|zeile){_PLACE}")
_SOURCES = _words(
    "recording rec file filename filepath bearing machine motor engine pump gearbox turbine spindle vehicle asset "
    "experiment trial acquisition capture clip participant speaker coil ingot cassette "
    "aufnahme aufzeichnung datei dateiname lager maschine versuch anlage enregistrement fichier roulement essai "
    "grabación grabacion archivo rodamiento máquina maquina ensayo registrazione cuscinetto macchina gravação arquivo "
    "rolamento nagranie plik łożysko maszyna opname bestand запись файл подшипник станок машина "
    "文件 文件名 录音 轴承 机器 机台 ファイル ファイル名 録音 軸受 機械 号機"
)
_VARIANTS = _words(
    "type typ tipo variant variante model modell modèle modelo product produkt article artikel item sku pn make brand "
    "material werkstoff colour color farbe size package family recipe program mode supplier vendor parameter units "
    "teilenummer artikelnummer sachnummer 型号 品種"
)
# What holds the part shifts its readings. The station, the site and the operator are left out, since a rule has to
# work at the next station too, and who tested a part must not decide whether it passes.
_HOLDERS = _words("fixture socket nest cavity")
_STATES = _words("status state condition category")
_AFTERWARDS = _words(
    "defect defects repair rework scrap action symptom alarm warning message description text unit units "
    "test final overall inspection qc qa"
)
_CODES = _words(
    "bin hbin sbin hardbin softbin errcode errorcode errno fail failed failure failures failcode fault "
    "reject reason cause fehlercode fehlernummer défaut fallo"
)
# Error no. is a code, and gain error a measurement.
_ERRORS = _words("err error fehler erreur errore")
_COUNTS = _words("count counts cnt n qty rate total anzahl errors")
_TRUTHS = _words("gt truth reference referenz ref true")
_OVERALL = _words("overall final total global true actual uut dut")


@lru_cache(maxsize=MAX_COLUMNS)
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
    if ending := next((meaning for meaning, endings in _ENDINGS.items() if joined.endswith(endings)), None):
        return ending
    counts = numbered and ((len(words) == 1 and words[0] in _NUMBERING) or _split(name)[-1] not in ("index", "number"))
    return Hint.SERIAL if counts else Hint.NONE


def naming(name: str) -> Naming:
    words, meaning = _split(name), hint(name)
    known = {*words, "".join(words)}
    if meaning not in (Hint.SERIAL, Hint.NONE) or mentions_time(name) or known & _RUNS:
        return Naming.NEVER
    if known & _SERIALS:
        return Naming.NEVER if known & _EQUIPMENT else Naming.SERIAL
    if known & _PARTS:
        numbered = len(words) > 1 and words[0] == "part" and words[-1] not in ("id", "index", "idx", "#")
        return Naming.DOUBTFUL if numbered or known & _PRODUCTS else Naming.PART
    if known & _COUNTERS or set(words) <= _NUMBERING - {"id", "name", "code"}:
        return Naming.NEVER
    return (
        Naming.ID if known & {"id", "uid", "uuid", "guid", "identifier"} and not known & _PRODUCTS else Naming.DOUBTFUL
    )


def names_source(name: str) -> bool:
    """Whether it names what the rows were recorded from or in: Bearing, Machine no., Source file."""
    words = _split(name)
    while len(words) > 1 and (words[-1] in _NUMBERING or words[-1] == "path"):
        words.pop()
    return bool(words) and words[-1] in _SOURCES and not {"per", "of"} & set(words)


def names_variant(name: str) -> bool:
    """Whether it names a kind of product or of test, which future rows will share."""
    words = _split(name)
    return not _VARIANTS.isdisjoint(words) or "".join(words) in ("partnumber", "partno", "pn", "test", "testname")


def names_category(name: str) -> bool:
    """Whether text under this name may say what kind of part a row is, and not who tested it or how it fared."""
    words, meaning = _split(name), hint(name)
    if names_code(name) or names_source(name) or not _AFTERWARDS.isdisjoint(words) or not _ERRORS.isdisjoint(words):
        return False
    if meaning == Hint.SETTING:
        return not _HOLDERS.isdisjoint(words)
    if meaning in (Hint.SERIAL, Hint.MAYBE_LABEL):
        return names_variant(name) or (len(words) > 1 and words[-1] in _STATES)
    return meaning == Hint.NONE


def names_code(name: str) -> bool:
    """Whether it names a bin, an error code or a failure flag."""
    words = set(_split(name))
    is_error = words & _ERRORS and words <= _ERRORS | _NUMBERING | {"flag", "status", "type"}
    return bool(is_error or words & _CODES) and not counts_things(name)


def counts_things(name: str) -> bool:
    words = _split(name)
    return len(words) > 1 and (not _COUNTS.isdisjoint(words) or words[0] in ("num", "number"))


def truth_mark(name: str) -> str:
    """The word by which a name says that it holds the true value of something: 'gt' for CO(GT). Else empty."""
    words = _split(name)
    return next((word for word in (words[-1], words[0]) if word in _TRUTHS), "") if len(words) > 1 else ""


def is_run(name: str) -> bool:
    """Whether a batch is one pass through the tester, which the same parts may make again."""
    return not _RUNS.isdisjoint(_split(name))


def is_wafer(name: str) -> bool:
    return "".join(_split(name)).startswith(("wafer", "晶圆", "ウェハ"))


def axis(name: str) -> str:
    """'x' or 'y' for a name that a die's coordinate may have, such as X, DieX, y_coord or Row. Otherwise empty."""
    found = _COORDINATE.fullmatch("".join(_split(name)))
    return "" if not found else "x" if found["x"] else "y"


def mentions_time(name: str) -> bool:
    return not _TIME.isdisjoint(_split(name))


def mentions_limit(name: str) -> bool:
    return name.casefold() in _BOUNDS or not _LIMIT.isdisjoint(_split(name))


class LimitName(NamedTuple):
    """What a name such as Vout LSL says."""

    side: int  # 0 for the lower limit, 1 for the upper
    stem: str  # the measurement, in lower case without spaces; empty if the name is only that of a limit
    sure: bool  # Min and Max, Low and High may also be measured


@lru_cache(maxsize=MAX_COLUMNS)
def limit_name(name: str) -> LimitName | None:
    words = _split(name) if _MAY_BE_LIMIT.search(name.casefold()) else []
    for sure, patterns in ((True, _LIMIT_NAMES), (False, _BOUND_NAMES)):
        for count in range(min(len(words), 4), 0, -1):
            for own, rest in ((words[-count:], words[:-count]), (words[:count], words[count:])):
                for side, pattern in enumerate(patterns):
                    if pattern.fullmatch("".join(own)):
                        return LimitName(side, "".join(rest), sure)
    return None


def limit_side(name: str) -> str:
    """'low' or 'high' for a name that is only that of a limit, and else empty."""
    found = limit_name(name)
    return ("low", "high")[found.side] if found and not found.stem else ""


def names_nominal(name: str) -> bool:
    return bool(_NOMINAL.fullmatch("".join(_split(name))))


def tolerance_sides(name: str) -> tuple[int, ...]:
    """The limits whose distance from the nominal value it names: 0 for -Tol, 1 for +Tol, and both for Tolerance."""
    key = re.sub(r"[\s_.()]|(?<=\w)-(?=\w)", "", name.casefold().replace("−", "-"))
    if re.fullmatch(r"(?:±|\+/?-)?tol(?:erance|eranz)?(?:±|\+/?-)?", key):
        return (0, 1)
    return tuple(side for side, pattern in enumerate(_TOLERANCES) if pattern.fullmatch(key))


def measures_excess(name: str) -> bool:
    """How far a part is out of tolerance, as measuring machines report it, is the verdict over again."""
    return bool(_EXCESS.search(" ".join(_split(name))))


def finality(name: str) -> int:
    """A verdict column's rank: Overall result above Result, that above Vout result, and a prediction last."""
    words = _split(name)
    if any(word.startswith("pred") for word in words):
        return -1
    if not _OVERALL.isdisjoint(words) or name.casefold().startswith(("gesamt", "総合", "总")):
        return 2
    return int(len(set(words) - {"test"}) == 1)


def subject(name: str) -> str:
    """What a name such as Vout result or Vout max is about, in lower case without spaces."""
    return "".join(_split(name)[:-1])


def squeezed(name: str) -> str:
    """A name in lower case, without spaces or signs."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _ends_name(word: str) -> bool:
    """Test result and production lot are what their last word says. Dew point and acc y are not."""
    return word not in _ONLY_ALONE


def _split(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", re.sub(r"(?i)^unnamed: [\d.]+$", "unnamed", name))
    return re.findall(r"[^\W_]+|#", spaced.casefold())
