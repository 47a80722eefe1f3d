"""Light and dark colours, and the colour and marker that each class keeps everywhere."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from resources import FOLDER

# pyqtgraph's names. Eleven markers against twelve colours make 132 different pairs.
MARKERS = ("o", "t1", "s", "d", "t", "p", "star", "t2", "h", "t3", "+")


@dataclass(frozen=True)
class Theme:
    name: str
    window: str
    surface: str
    raised: str
    line: str
    grid: str
    text: str
    muted: str
    faint: str  # what is disabled
    accent: str
    on_accent: str
    selection: str
    truth: str  # what a generator knows
    warning: str
    warning_surface: str
    classes: tuple[str, ...]  # Okabe and Ito's colours, then Paul Tol's: told apart by colour-blind readers too

    def colour(self, rank: int) -> QColor:
        """For the class of this rank (see `Problem.ranks`), or for the curve of this number."""
        return QColor(self.classes[rank % len(self.classes)])

    def palette(self) -> QPalette:
        role = QPalette.ColorRole
        palette = QPalette(QColor(self.raised), QColor(self.window))
        for colour, roles in (
            (self.surface, (role.Base, role.ToolTipBase)),
            (self.raised, (role.Button, role.AlternateBase)),
            (self.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText, role.HighlightedText)),
            (self.muted, (role.PlaceholderText,)),
            (self.selection, (role.Highlight,)),
            (self.accent, (role.Link, role.LinkVisited, role.Accent)),
            (self.line, (role.Mid,)),
        ):
            for each in roles:
                palette.setColor(each, QColor(colour))
        for each in (role.Text, role.WindowText, role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(self.faint))
        return palette


LIGHT = Theme(
    "light", window="#eceff3", surface="#ffffff", raised="#f5f7f9", line="#d0d6de", grid="#edf0f3",
    text="#1c2430", muted="#5c6776", faint="#9aa3af", accent="#0b66b2", on_accent="#ffffff", selection="#cfe4f7",
    truth="#b58cf0", warning="#8a4b00", warning_surface="#fff4df",
    classes=("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
             "#332288", "#999933", "#882255", "#44aa99", "#555555", "#aa4499"),
)  # fmt: skip
DARK = Theme(
    "dark", window="#14181e", surface="#1e232b", raised="#282f39", line="#3b4452", grid="#272d37",
    text="#e4e8ee", muted="#9ba6b5", faint="#667182", accent="#5cb0f5", on_accent="#0c1620", selection="#274a6b",
    truth="#a878f0", warning="#f5c170", warning_surface="#382e1c",
    classes=("#4aa8e8", "#f58536", "#26c296", "#e294c0", "#f0c23c", "#a5dcf7",
             "#9888f0", "#bbcc44", "#e0607e", "#70d5c4", "#bbbbbb", "#d070c8"),
)  # fmt: skip
THEMES = {theme.name: theme for theme in (LIGHT, DARK)}


def marker(rank: int) -> str:
    return MARKERS[rank % len(MARKERS)]


def faded(colour: QColor | str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def current() -> Theme:
    application = QApplication.instance()
    return THEMES[(application and application.property("theme")) or LIGHT.name]


def apply(theme: Theme) -> None:
    """Set the palette and the style sheet. Qt's own colour schemes do nothing on bare X11."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if application.property("theme") == theme.name:
        return
    application.setProperty("theme", theme.name)
    application.setPalette(theme.palette())
    sheet = Template((FOLDER / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet("")  # replacing one sheet by another restyles each widget once for each ancestor
    application.setStyleSheet(sheet.substitute(asdict(theme), icons=(FOLDER / "icons").as_posix()))
