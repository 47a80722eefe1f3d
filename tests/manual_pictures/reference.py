"""The scenes of the first steps and the reference, on generated data."""

from tests.driving import generated
from tests.manual_pictures.stage import alone, grabbed, scene, tiled
from workbench.analysis.settings import Settings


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
    return grabbed(user, user.window).copy(233, 100, 900, 590)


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
