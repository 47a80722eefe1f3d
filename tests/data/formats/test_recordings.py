import gzip

import numpy as np
import pytest

from algorithms.base.monitor import Monitor
from workbench.analysis.entry import Entry
from workbench.analysis.origin import Origin
from workbench.data.dataset import Role
from workbench.data.options import ReadOptions
from workbench.data.reading import read, read_many
from workbench.state.document import Document
from workbench.state.project.files import read_project, write_project
from workbench.state.project.work import Project

SHARES = np.array([[-1, 0.5], [0, -0.25], [0.75, 0.125]])


def pcm(bits):
    counts = [int(share * 2 ** (bits - 1)) + 128 * (bits == 8) for share in SHARES.flat]
    return b"".join(count.to_bytes(bits // 8, "little", signed=bits > 8) for count in counts)


@pytest.mark.parametrize("extensible", [False, True])
@pytest.mark.parametrize(("code", "bits"), [(1, 8), (1, 16), (1, 24), (1, 32), (1, 64), (3, 32), (3, 64)])
def test_a_wav_is_a_share_of_full_scale(written, files, code, bits, extensible):
    frames = pcm(bits) if code == 1 else SHARES.astype(f"<f{bits // 8}").tobytes()
    dataset = read(written(files.wav(frames, 2, bits, 44100, code, extensible)))
    assert np.array_equal(dataset.matrix(["channel 1", "channel 2"]), SHARES)
    assert (dataset.rate, len(dataset.having(Role.feature))) == (44100, 2)


def test_a_wav_that_was_cut_off_or_never_closed_gives_its_whole_samples(written, files):
    content = files.wav(pcm(24), 2, 24)
    unclosed = [content[:-22] + length + content[-18:] for length in (bytes(4), b"\xff" * 4)]
    for damaged, rows in [(content[:-4], 2), (gzip.compress(content[:-7]), 1), *((each, 3) for each in unclosed)]:
        dataset = read(written(damaged))
        assert np.array_equal(dataset.matrix(dataset.names), SHARES[:rows])
        assert "cut off" in dataset.notes[0]


def test_files_keep_their_own_rates(written, files):
    paths = [
        written(files.wav(pcm(16), 2, 16, rate), f"{n}.wav") for n, rate in zip("abc", (8000, 8000, 9), strict=True)
    ]
    assert read_many(paths[:2]).rate == 8000
    mixed = read_many(paths)
    assert (mixed.rate, [source.rate for source in mixed.sources]) == (None, [8000, 8000, 9])
    assert "The sample rates differ: 9 Hz and 8000 Hz." in mixed.notes


def test_tdms_channels_are_scaled_and_sorted_by_rate(written, files):
    scale = {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Linear", "NI_Scale[0]_Linear_Slope": 0.5}
    scale |= {"NI_Scale[0]_Linear_Y_Intercept": 1.0, "unit_string": "g", "wf_increment": 1 / 51200}
    counts = np.arange(40, dtype=np.int16)
    path = written(
        files.tdms(
            ("run", "x", counts, scale),
            ("run", "temp", np.array([20.5, 21.5]), {"wf_increment": 2.0}),
            ("run", "y [mV]", counts[:-1] / 4, {"wf_increment": 1 / 51200}),
        )
    )
    dataset = read(path)
    assert ([column.heading for column in dataset.columns], dataset.rate) == (["x [g]", "y [mV]"], 51200)
    assert np.array_equal(dataset.matrix("xy"), np.c_[counts / 2 + 1, [*counts[:-1] / 4, np.nan]], equal_nan=True)
    slow = read(path, ReadOptions(table="run/temp"))
    assert (slow.column("temp").values.tolist(), slow.rate) == ([20.5, 21.5], 0.5)


def test_tdms_groups_with_the_same_channels_are_stacked(written, files):
    path = written(files.tdms(*((name, "u", np.arange(n) + 0.5) for name, n in [("good", 3), ("bad", 2)])))
    assert read(path).column("Group").text() == ["bad"] * 2 + ["good"] * 3
    assert read(path, ReadOptions(table="bad")).column("u").values.tolist() == [0.5, 1.5]


def test_a_tdms_file_that_is_cut_off_says_so(written, files, capsys):
    dataset = read(written(files.tdms(("g", "u", np.arange(50) + 0.5))[:-20]))
    assert dataset.column("u").values.tolist() == [n + 0.5 for n in range(47)]
    assert "cut off" in dataset.notes[0] and not capsys.readouterr().err


def test_matlab_channels_match_across_files_that_number_them(written, files):
    signal = np.random.default_rng(0).normal(size=(200, 1))
    paths = [
        written(files.matlab({f"R{n}_left": signal, f"R{n}_right": -signal, f"R{n}Fs": 12000}), f"{name}_1.mat")
        for n, name in [(101, "worn"), (207, "new")]
    ]
    dataset = read_many(paths, ReadOptions(recordings="rows"))
    assert np.array_equal(dataset.matrix(["left", "right"]), np.tile(np.c_[signal, -signal], (2, 1)))
    assert (dataset.rate, dataset.having(Role.label)[0].coded()[1]) == (12000, ("new", "worn"))


def test_a_project_keeps_the_sample_rate(written, files, tmp_path):
    entry = Entry("tone", read(written(files.wav(pcm(16), 2, 16, 22050))), Origin())
    write_project(Project(Document((entry,), entry.key)), tmp_path / "work.quadric", Monitor())
    [kept] = read_project(tmp_path / "work.quadric", Monitor()).document.entries
    assert (kept.raw.rate, kept.raw.sources[0].rate) == (22050, 22050)
