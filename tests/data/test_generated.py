"""Recipes and the data sets that they give."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from algorithms.base.errors import InputError
from algorithms.synthetic import GENERATORS
from workbench.data.dataset import Role
from workbench.data.generated import SAMPLES, Recipe, generate, truth_of


@pytest.mark.parametrize("name", [name for name in GENERATORS if name != "plant"])
def test_a_data_set_lines_up_with_its_truth(name):
    recipe = Recipe(name, seed=3)
    dataset, truth = generate(recipe), truth_of(recipe)
    X, y, _ = truth.draw(GENERATORS[name].rows, 3)
    features, (label,) = dataset.having(Role.feature), dataset.having(Role.label)
    assert [(column.name, column.unit) for column in features] == [(each.name, each.unit) for each in truth.features]
    np.testing.assert_array_equal(dataset.matrix(column.name for column in features), X)
    np.testing.assert_equal(label.coded(), (y, truth.classes))


def test_the_stand_has_serials_and_batches():
    dataset = generate(Recipe("stand", 300))
    (serials,), (batches,) = dataset.having(Role.identifier), dataset.having(Role.group)
    assert len(set(serials.text())) == 300
    assert np.bincount(batches.coded()[0]).tolist() == [125, 125, 50]
    assert dataset.column("Result").text().count("FAIL") == 6


def test_the_plant_has_a_target_and_keeps_its_order():
    dataset = generate(Recipe("plant", 50))
    assert [column.role for column in dataset.columns] == [Role.feature] * 3 + [Role.target]
    assert dataset.ordered
    np.testing.assert_array_equal(dataset.column("Output").values, truth_of(Recipe("plant")).draw(50)[1])


def test_a_stored_recipe_gives_the_same_rows():
    recipe = Recipe("stand", 200, 9, {"fault_rate": 0.1, "batch_size": 20, "skewed": True, "fault_size": "2"})
    stored = msgspec.json.decode(msgspec.json.encode(recipe), type=Recipe)
    assert stored == recipe
    np.testing.assert_array_equal(generate(stored).matrix(["I_leak"]), generate(recipe).matrix(["I_leak"]))


def test_the_captions_of_the_samples_are_true():
    stand, limits, classes, _, press, plant = (generate(sample.recipe) for sample in SAMPLES)
    assert stand.rows == 5000
    assert [column.unit for column in limits.having(Role.feature)] == ["V"]
    assert (len(classes.column("Class").coded()[1]), len(classes.having(Role.feature))) == (6, 2)
    assert list(press.curves) == ["Waveform"] and plant.having(Role.target)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (Recipe("xor", 0), "from 1 to 10,000,000, not 0"),
        (Recipe("plant", 10**30), "from 1 to 10,000,000"),
        (Recipe("wide", 10**6, options={"features": 2000}), "from 1 to 100,000,"),
        (Recipe("many-classes", 5), "6 classes need at least 6 rows"),
        (Recipe("xor", seed=-1), "seed must be zero or more"),
        (Recipe("wide", options={"features": 10**9}), "features cannot be"),
        (Recipe("nope"), "no generator 'nope'"),
    ],
)
def test_an_impossible_recipe_is_refused(recipe, message):
    with pytest.raises(InputError, match=message):
        generate(recipe)


def test_rows_that_would_not_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**7))
    with pytest.raises(InputError, match=r"wide with 100,000 rows needs about 0\.2 GB.*Ask for fewer rows"):
        generate(Recipe("wide", 100_000))


def test_the_start_page_samples_load_no_heavy_library():
    code = (
        "import sys; from workbench.data.generated import *; [generate(sample.recipe) for sample in SAMPLES[:2]];"
        "print(*{'pandas', 'h5py', 'numba', 'scipy.linalg', 'scipy.stats'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, cwd=Path(__file__).parents[2])
    assert run.stdout.split() == []
