"""The main window: menus and tool bar around the start page or the docks."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QSettings, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QToolBar

from workbench.state.snapshot import NO_ROWS
from workbench.ui.about import show_about
from workbench.ui.actions import (
    DATA_SET_MENU,
    Command,
    needs_data,
    needs_file,
    needs_future,
    needs_past,
    needs_rule,
    needs_text,
    needs_truth,
)
from workbench.ui.appearance import Appearance
from workbench.ui.data_commands import DataCommands
from workbench.ui.following import FollowCommand
from workbench.ui.hub import Hub
from workbench.ui.keys import ShortcutKeeper
from workbench.ui.opening import Opener, recent_files
from workbench.ui.plain_text import caption, one_line
from workbench.ui.projects import Projects
from workbench.ui.recovery import Recovery
from workbench.ui.start_page import StartPage
from workbench.ui.status import Banner, StatusBar
from workbench.ui.tab_order import move_focus
from workbench.ui.widgets import add_action, boxed, column

if TYPE_CHECKING:
    from workbench.ui.manual import Manual
    from workbench.ui.workspace import Workspace

Key = QKeySequence.StandardKey
MENUS = {
    "&File": "new open open-folder open-preview generate paste | save save-as "
    "| export report save-decisions save-data | quit",
    "&Edit": "undo redo | deselect",
    "&Data": f"{DATA_SET_MENU} | follow | formula spec-limits label-from-limits study",
    "&View": "theme-system theme-light theme-dark | reset-layout |",
    "&Help": "manual | about",
}
TOOLS = {"open": "Open", "generate": "Generate", "export": "Export rule", "report": "Report"}
REPORT_HELP = "Save the rule, its figures, its data and these plots as one HTML or PDF file."


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.hub = Hub(self)
        self.session = self.hub.session
        self.projects = Projects(self.hub, self, lambda: self.workspace)
        self.recovery = Recovery(self.hub, self, self.projects)
        self.opener = Opener(self.hub, self, self.projects.open)
        self.data_commands, self.appearance = DataCommands(self.hub, self), Appearance(self.hub)
        self.following = FollowCommand(self.hub)
        self.start_page, self.banner, self.status = StartPage(self.opener), Banner(), StatusBar(self.hub)
        self._workspace: Workspace | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_page)
        self.setCentralWidget(boxed(column(self.banner, self._pages, spacing=0)))
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._menus = self._build_menus()
        self._connect()
        ShortcutKeeper(self)
        self._restore_geometry()
        self._present()

    @property
    def workspace(self) -> Workspace:
        """The docks. They are built on first use, since the plots' libraries would double the time to start."""
        if self._workspace is None:
            from workbench.ui.workspace import Workspace

            self._workspace = workspace = Workspace(self.hub)
            self._pages.addWidget(workspace)
            workspace.resize(self._pages.size())
            workspace.restore_layout(_stored("docks"), with_fronts=False)
            self._menus["&View"].addActions(list(workspace.dock_actions.values()))
        return self._workspace

    def save_report(self, path: Path) -> None:
        from workbench.ui.reporting import Reporter

        if path.suffix.lower() in (".html", ".htm", ".pdf"):
            Reporter(self.hub, path, lambda: [dock.panel for dock in self.workspace.all_docks])
        else:
            self.session.refuse(f"{path.name} was not written: end a report's name in .html or .pdf.")

    def show_manual(self) -> Manual:
        from workbench.ui.manual import Manual

        manual = self.findChild(Manual) or Manual(self.hub, self)
        manual.show()
        manual.raise_()
        manual.activateWindow()
        return manual

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        with self.session.jobs.held_back():  # all painting happens within this event
            return super().event(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would let the file manager delete the file
        event.accept()
        self.opener.open_paths([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()  # first, so that a fault below cannot close the window on unsaved work
        if not self.projects.may_close():
            return
        event.accept()
        settings = QSettings()
        settings.setValue("geometry", self.saveGeometry())
        if self._workspace:
            settings.setValue("docks", QByteArray(self._workspace.layout_state))
        settings.sync()
        self.hub.close()
        self.recovery.close()

    def _commands(self) -> list[Command]:
        opener, session = self.opener, self.session
        ask_for_report = partial(self.data_commands.ask_path, "report.html", self.save_report, ".pdf")
        return [
            Command(
                "open",
                "&Open…",
                "Open data, a rule or a project. Several files make one data set.",
                opener.ask,
                Key.Open,
            ),
            Command(
                "open-folder", "Open &folder…", "Open all the files in a folder as one data set.", opener.ask_folder
            ),
            Command(
                "open-preview",
                "Open &with preview…",
                "Open a file and say how to read it.",
                opener.preview_new,
                "Ctrl+Shift+O",
            ),
            Command("generate", "&Generate data…", "Make data whose best rule is known.", opener.generate, "Ctrl+G"),
            Command("paste", "&Paste a table", "Read the table on the clipboard.", opener.paste, Key.Paste),
            Command(
                "reload", "&Reload", "Read the file again, and keep your settings.", opener.reload, "F5", needs_file
            ),
            Command(
                "preview",
                "&Import preview…",
                "See how the file was read, and correct it.",
                opener.preview,
                "Ctrl+I",
                needs_text,
            ),
            Command(
                "export",
                "&Export rule…",
                "Save the rule as JSON, code or a workbook.",
                self._export,
                "Ctrl+E",
                needs_rule,
            ),
            Command(
                "study",
                "&Study…",
                "See how near each method comes to the best rule as rows are added.",
                self._study,
                "",
                needs_truth,
            ),
            Command("report", "Repor&t…", REPORT_HELP, ask_for_report, "Ctrl+R", needs_rule),
            Command("manual", "&Manual", "Read the manual. It needs no network.", self.show_manual, "F1"),
            Command("about", "&About Quadric", "See which version this is.", partial(show_about, self)),
            Command(
                "spec-limits",
                "Load s&pec limits…",
                "Take limits from a file that has a line for each test. You can also drop it on the window.",
                opener.ask_limits,
                "",
                needs_data,
            ),
            Command("quit", "&Quit", "Close Quadric.", self.close, "Ctrl+Q"),
            Command("undo", "&Undo", "Take back the last change.", session.undo, Key.Undo, needs_past),
            Command("redo", "&Redo", "Make that change again.", session.redo, Key.Redo, needs_future),
            Command(
                "deselect",
                "&Cancel, or select nothing",
                "Stop what is running; or clear the selection.",
                self._escape,
                "Esc",
            ),
            Command(
                "reset-layout",
                "&Reset layout",
                "Put every dock back.",
                lambda: self.workspace.reset_layout(),
                "",
                needs_data,
            ),
            Command("stakes", "Shares and costs", "", lambda: self.workspace.show_costs()),
            Command("show-measurements", "Measurements", "", lambda: self.workspace.docks["Measurements"].bring_up()),
            Command("sample-rate", "Sample rate", "", lambda: self.workspace.show_rate()),
            Command("show-errors", "Misjudged rows", "", lambda: self.workspace.show_errors()),
            *self.projects.commands(),
            *self.data_commands.commands(),
            *self.appearance.commands(),
            self.following.command,
        ]

    def _build_menus(self) -> dict[str, QMenu]:
        actions = self.hub.actions
        actions.declare(self, self._commands())
        menus = {title: self.menuBar().addMenu(title) for title in MENUS}
        for title, names in MENUS.items():
            actions.fill(menus[title], names)
        recent = QMenu("Open &recent", self)
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        menus["&File"].insertMenu(actions["open-preview"], recent)
        tools = QToolBar("Tools", self, movable=False)
        self.addToolBar(tools)
        for name, text in TOOLS.items():
            actions[name].setIconText(text)
            tools.addAction(actions[name])
        tools.widgetForAction(actions["export"]).setProperty("primary", True)
        return menus

    def _connect(self) -> None:
        self.hub.changed.connect(self._present)
        self.hub.refused.connect(self._refuse)
        self.hub.remedy.connect(self.banner.offer)
        self.hub.write_ended.connect(self.banner.follow_write)
        self.hub.told.connect(self.status.tell)

    def _restore_geometry(self) -> None:
        if not self.restoreGeometry(QByteArray(_stored("geometry"))):
            screen = self.screen().availableGeometry()
            self.resize(min(screen.width(), 1720), min(screen.height(), 1000))
            if self.height() > screen.height() - 40:  # the title bar would push the status bar off the screen
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _present(self) -> None:
        snapshot, actions = self.session.snapshot, self.hub.actions
        actions.follow(snapshot)
        for name, steps in (("undo", snapshot.history.past), ("redo", snapshot.history.future)):
            actions[name].setText(f"&{name.title()}" + (f": {caption(steps[-1].name)}" if steps else ""))
        self.banner.expire(snapshot.document)
        page = self.workspace if snapshot.entry else self.start_page
        if page is self.start_page:
            self.start_page.show_recent()
        self._pages.setCurrentWidget(page)
        name = one_line(snapshot.title).replace("[*]", "[*][*]")
        self.setWindowTitle(f"{'• ' * snapshot.unsaved}{name} – Quadric" if name else "Quadric")

    def _refuse(self, message: str) -> None:
        self.banner.say(message, self.session.snapshot.document)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            add_action(menu, caption(path.name), str(path), partial(self.opener.open_paths, [path]))
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    def _escape(self) -> None:
        if self.session.jobs.progress:
            self.session.jobs.cancel()
        else:
            self.banner.hide()
            self.session.select(NO_ROWS)

    def _export(self) -> None:
        from workbench.ui.dialogs.export import ExportDialog

        ExportDialog(self.hub, self).open()

    def _study(self) -> None:
        from workbench.ui.dialogs.study import StudyDialog

        StudyDialog(self.hub, self).open()


def _stored(name: str) -> bytes:
    value = QSettings().value(name)
    return bytes(value.data()) if isinstance(value, QByteArray) else b""
