import h5py
import numpy as np
import pytest
import scipy.io
import scipy.io.wavfile

from algorithms import InputError
from workbench.data.curves import curves_of, folded
from workbench.data.dataset import Role
from workbench.data.edits import Edits, edited
from workbench.data.options import ReadOptions
from workbench.data.reading import read, read_many, read_start


def hum(n=8000, hertz=500, rate=8000, level=0.5, seed=0):
    noise = np.random.default_rng(seed).normal(0, level / 100, n)
    return level * np.sin(2 * np.pi * hertz * np.arange(n) / rate) + noise


def wav(path, values, rate=8000):
    path.parent.mkdir(exist_ok=True)
    scipy.io.wavfile.write(path, rate, values)
    return path


def csv(path, names, *columns):
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=names, comments="", fmt="%.8g")
    return path


def samples(dataset, curve=0):
    return dataset.matrix(curves_of(dataset)[curve].samples)


def roles(dataset):
    return {column.title: column.role for column in folded(dataset.columns)}


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("B007_0 IR007_0 OR007@6_0", "B007 IR007 OR007@6"),
        ("B007_0 B007_1 B014_0 OR007@12_1", "B007 B007 B014 OR007@12"),
        ("B007 IR007 OR007@6", "B007 IR007 OR007@6"),
        ("worn1 worn2 fresh1", "worn worn fresh"),
        ("ok1_2024-05-01 nok7_2024-05-02", "ok nok"),
        ("inner/a inner/b outer/c outer/d", "inner inner outer outer"),
        ("good/left good/right bad/left", "good good bad"),
        ("light/ball light/race heavy/ball", "ball race ball"),
    ],
)
def test_the_class_is_in_the_name_or_the_folder(tmp_path, names, classes):
    dataset = read_many([wav(tmp_path / f"{name}.wav", hum(256)) for name in names.split()], ReadOptions(window=256))
    assert dataset.column("class").text() == classes.split()


def test_windows_hold_the_samples_as_they_are_and_the_recording_is_the_group(tmp_path):
    files = {f"{name}_{n}.wav": hum(level=3.0**n, seed=n) for name in ("good", "worn") for n in (1, 2)}
    paths = [wav(tmp_path / name, values) for name, values in files.items()]
    dataset = read_many(paths)
    window = dataset.read_as.window
    assert roles(dataset) == {"file": "group", "start": "identifier", "channel 1": "feature", "class": "label"}
    assert (dataset.rate, dataset.rows) == (8000, 4 * (8000 // window)) and dataset.rows >= 60
    for row, name, start in zip(
        samples(dataset), dataset.column("file").text(), dataset.column("start").values, strict=True
    ):
        assert (row == files[name][int(start) :][:window]).all()
    assert np.shares_memory(samples(dataset), dataset.columns[2].values)
    assert read_start(paths).rows == dataset.rows
    assert read_many(paths, ReadOptions(recordings="rows")).rows == 32_000
    lone = read_many(paths[::2])
    assert (
        lone.ordered and not lone.having(Role.group) and any("one recording of good and worn" in n for n in lone.notes)
    )


def test_mixed_rates_are_brought_to_the_lowest_or_refused(tmp_path):
    fast = hum(44_100, rate=44_100) + hum(44_100, 7_000, 44_100)
    paths = [wav(tmp_path / "a_1.wav", hum()), wav(tmp_path / "b_1.wav", fast, 44_100)]
    dataset = read_many(paths, ReadOptions(window=800))
    assert (dataset.rate, dataset.rows, dataset.column("start").values[11]) == (8000, 20, 4410)
    np.testing.assert_allclose(samples(dataset)[11:19], samples(dataset)[1:9], atol=0.03)
    with pytest.raises(InputError, match=r"a_1.wav was sampled at 8,000 Hz"):
        read_many(paths, ReadOptions(rate=44_100))
    with pytest.raises(InputError, match=r"no rate is stated in c.csv"):
        read_many([paths[0], csv(tmp_path / "c.csv", "channel 1", hum())])


def test_a_scope_gives_its_rate_and_its_channels_are_matched_across_numbers_and_units(tmp_path):
    time, one, two = np.arange(2000) * 0.04 - 10, hum(2000), hum(2000, 900)
    first = csv(tmp_path / "ok.csv", "Time [ms],ai0 [V],ai1 [V]", time, one, two)
    second = csv(tmp_path / "nok.csv", "Time [ms],ai4 [mV],ai5 [mV]", time, 1000 * one, 1000 * two)
    dataset = read_many([first, second])
    assert (dataset.rate, list(dataset.curves)) == (25_000, ["ai0", "ai1"])
    np.testing.assert_allclose(*np.split(samples(dataset, 1), 2), atol=1e-7)


def test_a_vibration_without_a_rate_is_cut_and_separate_parts_are_not(tmp_path):
    for name, seed in (("good", 0), ("bad", 1)):
        scipy.io.savemat(tmp_path / f"{name}.mat", {f"run_{name}": hum()[:, None]})
        parts = np.random.default_rng(seed).normal(size=(3000, 2)) + np.linspace(0, 5, 3000)[:, None]
        csv(tmp_path / f"{name}.csv", "Time [s],U,I", np.arange(3000) * 0.5, parts)
    dataset = read_many(sorted(tmp_path.glob("*.mat")))
    assert (list(dataset.curves), dataset.rate) == (["signal"], None)
    assert not read_many(sorted(tmp_path.glob("*.csv"))).curves


def test_strokes_are_kept_whole_and_a_short_one_ends_in_gaps(tmp_path):
    lengths = [300, 302, 305, 301, 300, 303, 304, 120]
    for place, n in enumerate(lengths):
        travel = np.arange(n) * 0.01
        csv(
            tmp_path / f"{'ok' if place < 4 else 'nok'}_{place}.csv",
            "Travel [mm],Force [N]",
            travel,
            travel**2 + hum(n) / 9,
        )
    dataset = read(tmp_path)
    assert (dataset.rows, dataset.read_as.recordings, list(dataset.curves)) == (8, "whole", ["Force"])
    assert np.isnan(samples(dataset)).sum(axis=1).tolist() == [0, 0, 0, 180, 0, 0, 0, 0]


def test_no_window_straddles_a_change_of_class(tmp_path):
    path = csv(tmp_path / "run.csv", "U,label", np.arange(1000) % 97 + 0.5, np.arange(1000) >= 450)
    dataset = read(path, ReadOptions(window=200))
    assert dataset.column("start").values.tolist() == [0, 200, 450, 650]
    assert dataset.having(Role.label)[0].text() == ["0", "0", "1", "1"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window": 3}, "8 to"),
        ({"window": 10**6}, "8 to"),
        ({"channels": ("x", "y")}, "no channel x"),
        ({"recordings": "x"}, "whole"),
        ({"rate": 0.02, "recordings": "windows"}, "higher rate"),
    ],
)
def test_refusals(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        read(wav(tmp_path / "a.wav", hum()), ReadOptions(**options))


def test_no_guess_misfires_on_the_samples_of_a_curve(tmp_path):
    y = np.arange(80) % 2
    curves = np.random.default_rng(0).integers(1, 9, (80, 40)) * np.linspace(-900, 900, 40).round()
    curves[:, 0], curves[:, 1], curves[:, 2] = np.arange(80), y, np.arange(80) // 8  # a counter, a giveaway, a lot
    curves[y == 1, 30:34] = -999
    names = ",".join(["Load", *(f"t{i}" for i in range(40)), "class"])
    path = csv(tmp_path / "curves.csv", names, hum(80), curves, y)
    dataset = read(path)
    assert roles(dataset) == {"Load": "feature", "Waveform": "feature", "class": "label"}
    assert (samples(dataset) == curves).all() and not dataset.giveaways
    assert not curves_of(edited(dataset, Edits(roles=(("Waveform", Role.ignored),))))
    assert not read(path, ReadOptions(waveform=False)).curves


def test_a_class_in_a_table_without_names_is_no_sample(tmp_path):
    walks = np.random.default_rng(0).normal(size=(40, 70)).cumsum(axis=1)
    dataset = read(csv(tmp_path / "plain.csv", "", np.arange(40) // 20, walks))
    assert roles(dataset) == {"column 1": "label", "Waveform": "feature"} and samples(dataset).shape == (40, 70)


@pytest.mark.parametrize("shape", [(30, 100), (30, 2, 100), (30, 100, 2)])
def test_an_array_of_parts_and_samples(tmp_path, shape):
    X = np.random.default_rng(0).normal(size=shape)
    with h5py.File(tmp_path / "parts.h5", "w") as file:
        file.update(X=X, y=np.arange(30) % 2, fs=250.0, load=np.linspace(0.5, 3, 30) ** 2)
    dataset = read(tmp_path / "parts.h5")
    assert {curve.rate for curve in curves_of(dataset)} == {250} and len(dataset.curves) == len(shape) - 1
    assert roles(dataset)["load"] == "feature"
    assert (samples(dataset, -1) == (X if X.ndim == 2 else X.take(1, axis=shape.index(2)))).all()
