import numpy as np
import pytest

from workbench.data.columns import number_column, text_column
from workbench.data.dataset import Dataset, Role
from workbench.data.roles import with_proposed_roles


def table(members, *, spread=0.0, dealt=False, seed=0, **cells):
    """Each of `members` shifts its readings by `spread` sigmas and, if `dealt`, has one class."""
    random, rows, count = np.random.default_rng(seed), len(members), members.max() + 1
    readings = random.normal(size=(3, rows)) + spread * random.normal(size=(3, count))[:, members]
    failed = (random.permutation(count) % 2)[members] if dealt else random.random(rows) < 0.3
    columns = [
        text_column(name, values) if isinstance(values, list) else number_column(name, values)
        for name, values in (cells | dict(zip("UVW", readings, strict=True))).items()
    ]
    return with_proposed_roles(Dataset("made", (*columns, text_column("Result", np.where(failed, "FAIL", "PASS")))))


def group(dataset):
    return next((column.name for column in dataset.having(Role.group)), None)


def spelled(members):
    return [f"k{member}" for member in members]


SHUFFLED = np.random.default_rng(5).permutation(600) % 24


@pytest.mark.parametrize(("lots", "size"), [(5_000, 4), (20_000, 2), (6_000, 1.2), (2, 50)])
@pytest.mark.parametrize("spell", [spelled, np.asarray])
def test_a_lot_is_the_group_however_many_there_are(lots, size, spell):
    members = (np.arange(lots * size) / size).astype(int)
    assert group(table(members, Lot=spell(members))) == "Lot"


@pytest.mark.parametrize(
    "name", ["Recording", "File", "Bearing", "Machine", "Machine ID", "source_file", "Aufnahme", "Fichier", "轴承"]
)
@pytest.mark.parametrize("spell", [spelled, np.asarray])
def test_the_name_says_so(name, spell):
    assert group(table(SHUFFLED, **{name: spell(SHUFFLED)})) == name


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("spell", [spelled, np.asarray])
@pytest.mark.parametrize("members", [SHUFFLED, np.arange(600) // 25, np.arange(30_000) // 3])
def test_the_data_say_so(members, spell, seed):
    assert group(table(members, dealt=True, seed=seed, q=spell(members))) == "q"
    assert group(table(members, spread=1.5, seed=seed, q=spell(members))) == "q"
    assert group(table(members, seed=seed, q=spell(members))) is None


@pytest.mark.parametrize(("name", "levels"), [("q", 3), ("Type", 3), ("Model", 12), ("Station", 12)])
def test_what_future_parts_will_share_is_no_group(name, levels):
    assert group(table(SHUFFLED % levels, spread=3, **{name: spelled(SHUFFLED % levels)})) is None


@pytest.mark.parametrize("name", ["q", "Motor"])
def test_a_measurement_in_whole_numbers_is_no_group(name):
    counts = SHUFFLED + 40
    follower = (counts - 50) ** 2 + np.random.default_rng(0).normal(size=600)
    columns = number_column(name, counts), number_column("U", follower)
    label = text_column("Result", np.where(abs(counts - 52) > 7, "FAIL", "PASS"))
    assert with_proposed_roles(Dataset("made", (*columns, label))).column(name).role == Role.feature


def test_the_coarsest_group_that_can_be_held_out_is_chosen():
    wafers = np.arange(1200) // 20
    assert group(table(wafers, Wafer=wafers, Lot=wafers // 6)) == "Lot"
    assert group(table(wafers, Lot=wafers // 30, Wafer=wafers)) == "Wafer"
    assert group(table(SHUFFLED, spread=2, Batch=np.arange(600) // 60, Bearing=SHUFFLED)) == "Bearing"


def die_map(wafers, seed):
    x, y = np.mgrid[-7:8, -7:8].reshape(2, -1)
    on = np.tile(np.flatnonzero(x**2 + y**2 <= 50), wafers)
    on = np.random.default_rng(seed).permutation(on) if seed else on
    return x[on], y[on]


@pytest.mark.parametrize("names", [("X", "Y"), ("x", "y"), ("x_coord", "y_coord"), ("Die X", "Die Y"), ("col", "row")])
@pytest.mark.parametrize(("wafers", "seed"), [(1, 0), (1, 1), (5, 0), (5, 1)])
def test_die_coordinates_are_no_features(names, wafers, seed):
    x, y = die_map(wafers, seed)
    dataset = table(np.arange(len(x)), **dict(zip(names, (x, y), strict=True)))
    assert [column.name for column in dataset.having(Role.feature)] == list("UVW")


@pytest.mark.parametrize("scale", [1, 3, 30, None])
@pytest.mark.parametrize("lots", ["Lot", "Wafer", "q"])
def test_measurements_called_x_and_y_stay(scale, lots):
    x, y = np.random.default_rng(9).normal(size=(2, 600))
    x, y = ((scale * x).round(), (scale * y).round()) if scale else (x, y)
    dataset = table(SHUFFLED, X=x, Y=y, **{lots: spelled(SHUFFLED)})
    assert [column.name for column in dataset.having(Role.feature)] == list("XYUVW")
