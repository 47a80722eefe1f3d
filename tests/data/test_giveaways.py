import numpy as np
import pytest

from workbench.data.columns import number_column
from workbench.data.dataset import Dataset, Role
from workbench.data.edits import Edits, edited
from workbench.data.reading import read
from workbench.data.roles import with_proposed_roles

ROWS = 3000


def proposed(**cells):
    readings = dict(zip("UV", np.random.default_rng(99).normal(size=(2, ROWS)), strict=True))
    columns = tuple(number_column(name, values) for name, values in (readings | cells).items())
    return with_proposed_roles(Dataset("made", columns))


def features(dataset):
    return {column.name for column in dataset.having(Role.feature)}


def failures(seed, rate=0.02):
    """Three causes, a failure that is nearly their union, and a rare flag that has nothing to do with it."""
    random = np.random.default_rng(seed)
    causes = random.random((3, ROWS)) < rate
    return causes, causes.any(axis=0) | (random.random(ROWS) < 0.001), random.random(ROWS) < 0.004


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rate", [0.02, 0.2, 0.4])
@pytest.mark.parametrize("names", [("ABF", "CDF", "EGF", "RNF"), ("m_heat", "m_wear", "m_power", "m_random")])
def test_failure_flags_are_set_aside_and_honest_flags_stay(seed, rate, names):
    causes, failed, idle = failures(seed, rate)
    random = np.random.default_rng(seed + 50)
    honest = {"coated": random.random(ROWS) < 0.2 + 0.5 * failed, "reworked": random.random(ROWS) < 0.005}
    dataset = proposed(**honest, **dict(zip(names, (*causes, idle), strict=True)), Result=failed)
    assert features(dataset) == {"U", "V", *honest}
    assert dataset.giveaways == names


def test_flags_that_are_one_for_a_pass_are_set_aside():
    causes, failed, _ = failures(0)
    assert features(proposed(a=~causes[0], b=~causes[1], c=~causes[2], Result=~failed)) == {"U", "V"}


def test_one_sided_flags_that_leave_the_label_open_stay():
    causes, failed, _ = failures(0)
    assert features(proposed(a=causes[0], b=causes[1], Result=failed)) == {"U", "V", "a", "b"}


@pytest.mark.parametrize("label", list("abcde"))
def test_the_other_columns_of_a_one_hot_label_are_set_aside_whichever_is_chosen(label):
    random = np.random.default_rng(1)
    kinds = random.choice(5, ROWS, p=[0.03, 0.07, 0.1, 0.3, 0.5])
    alloy = (random.random(ROWS) < 0.5) & (kinds != 0)
    hot = {name: kinds == k for k, name in enumerate("abcde")}
    raw = proposed(hard=alloy, soft=~alloy, **hot, Result=random.random(ROWS) < 0.5)
    assert features(raw) >= set(hot)
    dataset = edited(raw, Edits().with_role(label, Role.label))
    assert features(dataset) == {"U", "V", "hard", "soft"}
    assert set(dataset.giveaways) == set(hot) - {label}


def test_one_hot_columns_beside_their_label_are_set_aside():
    kinds = np.arange(ROWS) % 8
    assert features(proposed(**{f"is{k}": kinds == k for k in range(8)}, Class=kinds)) == {"U", "V"}


@pytest.mark.parametrize(
    ("name", "good", "bad", "aside"),
    [
        ("Bin at sort", (1, 2, 3), (5, 6, 9), True),
        ("Error code", (0,), range(100, 160), True),
        ("Reject reason", (np.nan,), (3, 4, 17), True),
        ("why", (0,), (7, 9), True),
        ("Gain error", (-1, 0, 1), (-4, 4, 5), False),
        ("Void count", (0,), (1, 2, 3), False),
        ("teeth", (20,), (18, 19), False),
        ("gap", (0.1, 0.2), (0.5, 0.6), False),
    ],
)
def test_codes_go_and_measurements_that_separate_stay(name, good, bad, aside):
    random = np.random.default_rng(2)
    failed = random.random(ROWS) < 0.1
    dataset = proposed(**{name: np.where(failed, random.choice(bad, ROWS), random.choice(good, ROWS))}, Result=failed)
    assert (dataset.giveaways, name in features(dataset)) == ((name,) * aside, not aside)


def test_they_can_be_taken_back_one_by_one():
    causes, failed, _ = failures(0)
    raw = proposed(a=causes[0], b=causes[1], c=causes[2], Result=failed)
    assert edited(raw, Edits()).giveaways == ("a", "b", "c")
    dataset = edited(raw, Edits().with_role("b", Role.feature))
    assert (dataset.giveaways, features(dataset)) == (("a", "c"), {"U", "V", "b"})


def test_real_jobs(shared):
    assert read(shared / "jobs/ai4i2020.csv").giveaways == ("TWF", "HDF", "PWF", "OSF", "RNF")
    assert read(shared / "tables/hypothyroid.csv").giveaways == ()
    steel = read(shared / "jobs/steel-plates.csv")
    for label in steel.names[-8:]:
        assert features(edited(steel, Edits().with_role(label, Role.label))) == set(steel.names[:-8])
