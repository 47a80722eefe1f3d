"""A user at the real window, with mouse and keyboard."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit

from tests.driving import settle, spin, wait_until

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    """Each method waits for the window to come to rest. `actions` counts what a person would call one action."""

    def __init__(self, window):
        self.window, self.session, self.actions = window, window.session, 0

    @property
    def snapshot(self):
        return self.session.snapshot

    @property
    def result(self):
        return self.panel("Result").text.toPlainText()

    @property
    def banner(self):
        return self.window.banner.message.text() if self.window.banner.isVisible() else ""

    def rest(self):
        return settle(self.window.hub)

    def done(self):
        self.actions += 1
        return self.rest()

    def panel(self, title):
        dock = (self.window.workspace.docks | self.window.workspace.guests)[title]
        if not dock.panel.isVisible():
            dock.bring_up()
            self.rest()
        return dock.panel

    def drop(self, *paths):
        content = QMimeData()
        content.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        QApplication.sendEvent(
            self.window, QDragEnterEvent(QPointF(9, 9), Qt.DropAction.CopyAction, content, LEFT, PLAIN)
        )
        QApplication.sendEvent(self.window, QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, content, LEFT, PLAIN))
        return self.done()

    def command(self, name):
        action = self.window.hub.actions[name]
        assert action.isEnabled(), action.toolTip()
        action.trigger()
        return self.done()

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled(), widget.toolTip()
        QTest.mouseClick(widget, LEFT)
        return self.done()

    def press(self, widget, key):
        QTest.keyClick(widget, key)
        return self.done()

    def type(self, field, text):
        assert field.isEnabled()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        field.insert(text)
        return self.press(field, Qt.Key.Key_Return)

    def choose(self, choice, title):
        """The entry of a drop-down list that starts with `title`."""
        titles = [choice.itemText(index) for index in range(choice.count())]
        index = titles.index(title) if title in titles else [text.startswith(title) for text in titles].index(True)
        choice.setCurrentIndex(index)
        choice.activated.emit(index)
        return self.done()

    def pick(self, listing, name, *entries):
        """From the menu of one line in the Data dock."""
        listing.choose([line.cells[0] for line in listing.lines].index(name))
        listing.show_menu()
        first = menu = QApplication.activePopupWidget()
        for entry in entries:
            (action,) = (action for action in menu.actions() if action.text().replace("&", "") == entry)
            menu = action.menu()
        assert action.isEnabled(), action.toolTip()
        action.trigger()
        first.close()
        return self.done()

    def follow(self, text):
        """A link in Result."""
        document = self.panel("Result").text.document()
        self.panel("Result").text.anchorClicked.emit(QUrl(document.find(text).charFormat().anchorHref()))
        return self.done()

    def drag(self, plot, start, end, modifiers=PLAIN):
        """Between two places given as (x, y) in ruler positions."""
        here, there = (QPointF(plot.mapFromScene(plot.view.mapViewToScene(QPointF(*place)))) for place in (start, end))

        def send(kind, place, button, held):
            event = QMouseEvent(kind, place, plot.viewport().mapToGlobal(place), button, held, modifiers)
            QApplication.sendEvent(plot.viewport(), event)
            QTest.qWait(12)  # pyqtgraph drops moves that come faster than this

        none = Qt.MouseButton.NoButton
        send(QMouseEvent.Type.MouseMove, here, none, none)
        send(QMouseEvent.Type.MouseButtonPress, here, LEFT, LEFT)
        for step in (0.5, 1):
            send(QMouseEvent.Type.MouseMove, here + (there - here) * step, none, LEFT)
        send(QMouseEvent.Type.MouseButtonRelease, there, LEFT, none)
        return self.done()

    def dialog(self, kind=QDialog):
        """The newest open one."""

        def found():
            return [child for child in self.window.findChildren(kind) if child.isVisible()]

        wait_until(found, 30)
        self.rest()
        return found()[-1]

    def name_file(self, path):
        """In the file dialog that is open."""
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        spin()
        self.done()
        return Path(path)
