"""The scenes of the guides. They take the steps of tests/jobs, on the same data."""

from tests.conftest import SHARED
from tests.jobs.line import ALL, good_parts, later_lots
from tests.manual_pictures.stage import beside_result, scene

JOBS, LOGS = SHARED / "jobs", SHARED / "logs"


def show_view(user, title):
    user.click(next(view for view in user.panel("Measurements").views.buttons() if view.text() == title))


@scene
def guide_wafer_sort(user):
    user.drop(LOGS / "stdf-lot2.stdf.gz")
    show_view(user, "Wafer map")
    return beside_result(user, "Measurements", 530)


@scene
def guide_board_test(user):
    user.drop(LOGS / "spea-ict.csv")
    show_view(user, "Pareto")
    return beside_result(user, "Measurements", 420)


@scene
def guide_yield(user):
    user.drop(JOBS / "secom.data.gz", JOBS / "secom_labels.data")
    user.price("1", "14")
    return beside_result(user, "Run chart")


@scene
def guide_maintenance(user):
    user.drop(JOBS / "ai4i2020.csv")
    user.price("1", "50")
    return beside_result(user, "Checklist", 356)


@scene
def guide_inspection(user):
    user.drop(JOBS / "steel-plates.csv")
    return beside_result(user, "Projection", 440)


@scene
def guide_calibration(user):
    user.drop(JOBS / "AirQualityUCI.xlsx")
    user.follow("Predict CO(GT)")
    return beside_result(user, "Projection")


@scene
def guide_vibration(user):
    user.drop(JOBS / "bearings")
    user.type(user.panel("Data").steps.rate, "12 kHz")
    return beside_result(user, "Waveforms", 440)


@scene
def guide_new_line(user):
    user.drop(good_parts(SHARED, user.folder))
    user.follow("Make a screen")
    user.drop(later_lots(SHARED, user.folder, ALL))
    return beside_result(user, "Run chart", 440)
