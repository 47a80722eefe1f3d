"""Each picture is a scene, played in a fresh window on generated data."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication

from tests.driving import generated, show_small, spin
from tests.user import User
from workbench.analysis.settings import Settings
from workbench.app import prepare
from workbench.state.document import Document
from workbench.ui.window import Window

DOCS = Path(__file__).parents[2] / "docs"
SCENES = {}


def scene(play):
    SCENES[play.__name__.replace("_", "-")] = play
    return play


def remake(name, folder):
    prepare(QApplication.instance() or QApplication([]))
    window = Window()
    show_small(window)
    user = User(window)
    user.command("theme-light")
    image, path = SCENES[name](user), folder / f"{name}.png"
    save_small(image, path)
    window.session.load(Document())
    window.close()
    window.deleteLater()
    spin()
    return path


def save_small(image, path):
    image = image.convertToFormat(QImage.Format.Format_RGB888)
    size, stride = image.size().toTuple(), image.bytesPerLine()
    picture = Image.frombytes("RGB", size, bytes(image.constBits()), "raw", "RGB", stride)
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE).save(path, optimize=True)


def grabbed(user, widget):
    user.rest()
    if focused := QApplication.focusWidget():
        focused.clearFocus()
    return widget.grab().toImage()


def tiled(images, across):
    width, height = images[0].size().toTuple()
    sheet = QImage(width * across, height * len(images) // across, QImage.Format.Format_RGB32)
    with QPainter(sheet) as painter:
        for index, image in enumerate(images):
            painter.drawImage(QPoint(index % across * width, index // across * height), image)
    return sheet


def alone(user, title, width, height):
    """That dock's panel at this size, with the other docks closed."""
    workspace, panel = user.window.workspace, user.panel(title)
    for dock in workspace.docks.values():
        dock.setVisible(dock.panel is panel)
    panel.setFixedSize(width, height)
    user.rest()
    return panel


def fitted(user, generator, method, rows=None, **options):
    user.session.put("Open", generated(generator, rows, settings=Settings().with_method(method, options)))
    user.rest()


def refitted(user, method, **options):
    user.session.configure("Method", user.snapshot.settings.with_method(method, options))
    user.rest()


def stand(user):
    user.click(user.window.start_page.samples[0])
    user.type(user.panel("Rule").stakes.costs["FAIL"].field, "50")
    user.choose(user.panel("Threshold").along, "f_res")


@scene
def start(user):
    return grabbed(user, user.window)


@scene
def window(user):
    stand(user)
    return grabbed(user, user.window)


@scene
def window_dark(user):
    user.command("theme-dark")
    return window(user)


@scene
def export(user):
    stand(user)
    user.command("export")
    dialog = user.dialog()
    image = grabbed(user, dialog)
    dialog.reject()
    return image


@scene
def rows(user):
    stand(user)
    panel = alone(user, "Rows", 900, 150)
    user.choose(panel.filter, "Missed faults")
    return grabbed(user, panel)


@scene
def regions(user):
    images = []
    for generator, method in (
        ("many-classes", "lda"),
        ("unequal-covariances", "qda"),
        ("xor", "mixture"),
        ("moons", "parzen"),
    ):
        fitted(user, generator, method, 300)
        images.append(grabbed(user, alone(user, "Decision regions", 420, 340).plot))
    return tiled(images, 2)


@scene
def robust(user):
    images = []
    for method in ("qda", "robust"):
        fitted(user, "contaminated", method)
        plot = alone(user, "Decision regions", 420, 340).plot
        across, up = plot.bottom.ruler.position, plot.left.ruler.position
        plot.view.setRange(xRange=(across(-8), across(11)), yRange=(up(-7), up(8)))
        images.append(grabbed(user, plot))
    return tiled(images, 2)


@scene
def two_roots(user):
    fitted(user, "two-roots", "threshold")
    return grabbed(user, alone(user, "Threshold", 720, 380))


@scene
def em(user):
    fitted(user, "moons", "mixture", 300, components=3, starts=4)
    return grabbed(user, alone(user, "Convergence", 720, 400))


@scene
def perceptron(user):
    fitted(user, "not-separable", "perceptron")
    return grabbed(user, alone(user, "Convergence", 720, 400))


@scene
def lms_steps(user):
    fitted(user, "plant", "lms")
    panel = alone(user, "Convergence", 720, 400)
    for step in (0.0005, 0.05, 2.0):
        refitted(user, "lms", step=step, passes=1)
        user.click(panel.pin)
    return grabbed(user, panel)
