import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# The tests' matrices are small, and idle BLAS threads spin on the cores that the other test processes need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A shell starts a background job deaf to Ctrl+C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "shared" in item.fixturenames:
            item.add_marker(pytest.mark.shared)


@pytest.fixture(scope="session", autouse=True)
def own_user_folder(tmp_path_factory):
    """No test touches the user folder of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUADRIC_HOME", str(tmp_path_factory.mktemp("user-folder")))
        yield


@pytest.fixture(autouse=True)
def no_leaked_widgets():
    """Fails a test that leaves a widget behind. It is set up before the test's other fixtures, so it ends last."""
    yield
    if "PySide6.QtWidgets" in sys.modules:
        from tests.driving import leaked_widgets

        assert not leaked_widgets()


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party data. Asking for it gives a test the `shared` marker."""
    if not SHARED.is_dir():
        if os.environ.get("CI"):
            pytest.fail(f"CI needs the reference data in {SHARED}")
        pytest.skip(f"the reference data is not in {SHARED}")
    return SHARED


@pytest.fixture
def no_search(monkeypatch):
    """Quick methods stand in as the defaults, for a test that is not about `auto`: each result takes six searches."""
    from workbench.analysis.kinds import kind_for

    for has_target, method in ((False, "qda"), (True, "least-squares")):
        monkeypatch.setattr(type(kind_for(None, has_target)), "default_method", method)


@pytest.fixture
def desktop(qapp, tmp_path, monkeypatch):
    """A styled application whose settings, logs and recovery files live in a fresh folder."""
    from workbench.app import prepare
    from workbench.ui.upkeep import Collector

    monkeypatch.setenv("QUADRIC_HOME", str(tmp_path / "home"))
    prepare(qapp)
    collector = Collector()  # as in the product: a collection on a worker could destroy Qt objects there
    yield qapp
    collector.stop()


@pytest.fixture
def hub(desktop):
    """A session without the window. What it refused is in `hub.refusals`."""
    from workbench.ui.hub import Hub

    hub = Hub()
    hub.refusals = []
    hub.refused.connect(hub.refusals.append)
    yield hub
    hub.close()


@pytest.fixture
def window(desktop, qtbot, monkeypatch):
    """The real window. Its learning curve, which is refitted after every change, has only its two ends."""
    from algorithms.assess import learning
    from tests.driving import show_small
    from workbench.state.document import Document
    from workbench.ui.window import Window

    monkeypatch.setattr(learning, "SIZES", 2)
    window = Window()
    qtbot.addWidget(window, before_close_func=lambda window: window.session.load(Document()))
    show_small(window)
    return window
