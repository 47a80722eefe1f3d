"""What Windows does differently: files that are held open, wildcards, devices and read-only files."""

import codecs
import errno
import os
import stat
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from algorithms.base.errors import InputError
from workbench import access, atomic
from workbench.data.hdf5.process import Worker

FIT = "fit parts.csv --method lda -o"
APPLY = "apply rule.json parts.csv -o out.csv"
HELD = "another program, such as Excel or a virus scanner, has it open"


@pytest.fixture
def outputs(quadric, parts):
    for command in (f"{FIT} rule.json", APPLY, "export rule.json --to c -o ."):
        quadric(*command.split())


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.fixture
def holder(monkeypatch):
    """Holds files as another program would, until `close`. Windows does so for real; elsewhere it is a busy share."""

    def hold(name):
        if sys.platform == "win32":
            import _winapi

            handle = _winapi.CreateFile(name, _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
            holder.callback(_winapi.CloseHandle, handle)
            return

        def busy(step):
            def tried(*arguments, **options):
                if any(isinstance(path, Path) and path.name == name for path in arguments):
                    raise OSError(errno.EBUSY, os.strerror(errno.EBUSY), name)
                return step(*arguments, **options)

            return tried

        patch = holder.enter_context(pytest.MonkeyPatch.context())
        for step in ("open", "replace"):
            patch.setattr(Path, step, busy(getattr(Path, step)))

    with ExitStack() as holder:
        holder.hold, holder.meanwhile = hold, lambda: None
        monkeypatch.setattr(access, "time", SimpleNamespace(sleep=lambda _: holder.meanwhile()))
        yield holder


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (APPLY, "out.csv"),
        (APPLY, "parts.csv"),
        (APPLY, "rule.json"),
        (f"{FIT} rule.json", "rule.json"),
        ("export rule.json --to c-float -o .", "rule.h"),
    ],
)
def test_a_held_file_is_named_and_one_that_is_let_go_is_used(quadric, outputs, holder, command, name):
    before = contents()
    holder.hold(name)
    assert f"{name}: {HELD}" in quadric(*command.split(), status=2).err
    holder.close()
    assert contents() == before
    holder.hold(name)
    holder.meanwhile = holder.close
    quadric(*command.split())


def test_a_file_that_is_opened_during_the_write_is_waited_for_or_stays_whole(quadric, holder):
    (path := Path("out.csv")).write_bytes(b"old")

    def write():
        with atomic.replacing(path) as scratch:
            scratch.write_bytes(b"new")
            holder.hold(path.name)

    with pytest.raises(InputError, match=HELD):
        write()
    holder.close()
    assert contents() == {"out.csv": b"old"}
    holder.meanwhile = holder.close
    write()
    assert contents() == {"out.csv": b"new"}


def test_a_refusal_for_another_reason_is_not_called_a_held_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        assert access.cause(OSError(errno.EACCES, "Permission denied", str(path))) == "Permission denied"


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_read_only_file_is_refused_and_nothing_is_left_beside_it(quadric, outputs, force):
    Path("out.csv").chmod(stat.S_IREAD)
    before = contents()
    assert "out.csv: it is read-only" in quadric(*APPLY.split(), *force, status=2).err
    with pytest.raises(InputError, match="read-only"):
        atomic.write_bytes(Path("out.csv"), b"")
    assert contents() == before


def test_the_null_device_takes_an_output(quadric, outputs):
    before, null = contents(), "NUL" if sys.platform == "win32" else os.devnull
    assert quadric(*FIT.split(), null).out == quadric(*FIT.split(), "rule.json").out
    assert "240 rows" in quadric("apply", "rule.json", "parts.csv", "-o", null).err
    for command in ("generate moons", "report parts.csv", "export rule.json --to c"):
        assert "Cannot" in quadric(*command.split(), "-o", null, status=2).err
    assert contents().keys() == before.keys()


def test_names_that_windows_reserves_are_refused_there(tmp_path, monkeypatch):
    monkeypatch.setattr(atomic, "sys", SimpleNamespace(platform="win32"))
    for name in ("CON", "aux.csv", "Com1.rule.json", "nul.json", "run 12:30.csv", "what?.csv"):
        with pytest.raises(InputError, match="Windows does not allow"):
            atomic.write_bytes(tmp_path / name, b"")
    allowed = {"console.csv", "com10.csv", "my.aux"}
    for name in allowed:
        atomic.write_bytes(tmp_path / name, b"")
    assert {path.name for path in tmp_path.iterdir()} == allowed


def test_wildcards_are_expanded_in_the_order_of_a_folder(quadric, outputs, parts, write_table):
    Path("lots [1]").mkdir()
    for name, start in {"lot10": 20, "lot2": 10, "lot1": 0, "~$lot1": 30}.items():
        write_table(f"lots [1]/{name}.csv", {key: cells[start : start + 10] for key, cells in parts.items()})
    for pattern, count in {"lots [1]/*.csv": 30, "l*/lot?.csv": 20, Path("lots [1]/*").absolute(): 30}.items():
        assert [row["Serial"] for row in quadric("apply", "rule.json", pattern).table] == parts["Serial"][:count]
    quadric("evaluate", "parts.csv", "--method", "lda", "--test", "lots*/lot*.csv")
    assert "is an input" in quadric("apply", "rule.json", "p*.csv", "-o", "parts.csv", status=2).err
    for command in (["inspect"], []):
        assert "No file matches *.tdms" in quadric(*command, "*.tdms", status=2).err


def test_decisions_that_the_window_saved_are_our_own_and_the_command_writes_no_mark(quadric, write_table, parts):
    write_table("parts.csv", {key: parts[key] for key in ("U [mV]", "Result")})
    for command in (f"{FIT} rule.json", APPLY):
        quadric(*command.split())
    plain = Path("out.csv").read_bytes()
    Path("out.csv").write_bytes(codecs.BOM_UTF8 + plain)
    quadric(*APPLY.split())
    assert Path("out.csv").read_bytes() == plain and plain[:1].isalpha()


def test_the_process_that_is_measured_and_killed_is_the_reader_itself():
    from workbench.data.hdf5.messages import Ready

    worker = Worker()
    try:
        worker.answer(Ready)
        process = psutil.Process(worker.process.pid)
        assert not [child for child in process.children() if "python" in child.name()]
    finally:
        worker.end()
