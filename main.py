"""Starts Quadric from a checkout, setting up .venv on first use.

    python main.py                    the window
    python main.py test [ARGUMENTS]   the tests; any arguments go to pytest
    python main.py build              the double-click app, in dist/
    python main.py ARGUMENTS          the same as `quadric ARGUMENTS`

Standard library only, in syntax that Python 3.6 can parse, so that an old Python is told that it is old.
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    # Python 2 stops at the f-string and shows this line, which tells its user the same.
    sys.exit(f"Quadric needs Python 3.11 or later. This is {sys.version.split()[0]}: see python.org.")

import ctypes
import importlib.util
import os
import platform
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
# Exists while pip works. A killed pip can leave half a package, which it later takes for a whole one.
UNFINISHED = VENV / "quadric-unfinished"
SYSTEM_READY = VENV / "quadric-system-ready"
EXTRAS = ("test", "build")  # commands that need the tools of that name in pyproject.toml
NEWEST_MINOR = 14  # h5py has no wheels for Python 3.15
OLDEST_MACOS = 14

# What Qt's wheel loads from the system, and the Debian package that has it.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}


class SetupError(Exception):
    """The set-up cannot go on. The message says what to do."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: str | Path) -> int:
    """Run a set-up step. Standard output, and piped input, belong to the command that follows."""
    return subprocess.call(command, stdin=None if os.isatty(0) else subprocess.DEVNULL, stdout=2)


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_packages(testing: bool) -> list[str]:
    missing = [package for library, package in QT_LIBRARIES.items() if not loads(library)]
    if not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")):
        missing.append("fonts-dejavu-core")
    if testing and not (shutil.which("gcc") and Path("/usr/include/math.h").exists()):
        missing += ["gcc", "libc6-dev"]
    return missing


def may_install(as_root: bool) -> bool:
    if not os.isatty(0):
        return as_root
    if not (as_root or shutil.which("sudo")):
        return False
    say("Install them now? [Y/n]")
    return sys.stdin.readline().lower() in ("\n", "y\n", "yes\n")


def install_packages(packages: list[str], as_root: bool) -> None:
    """Install system packages if allowed, or else say how. Quadric is tried either way."""
    say(f"Quadric needs system packages that are missing: {', '.join(packages)}.")
    if not shutil.which("apt-get"):
        say("These are Debian's names. Install the same with this system's package manager.")
        return
    sudo = [] if as_root else ["sudo"]
    if may_install(as_root):
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]
        run(*apt, "update")
        if run(*apt, "install", "-y", "--no-install-recommends", *packages) == 0:
            return
    say("To install them, run:\n    " + " ".join([*sudo, "apt-get", "install", *packages]))


def prepare_system(testing: bool) -> None:
    if sys.platform == "linux" and (testing or not SYSTEM_READY.exists()):
        missing = missing_packages(testing)
        if missing:
            install_packages(missing, as_root=os.geteuid() == 0)
        else:
            SYSTEM_READY.touch()


def recipe() -> bytes:
    """All that an installation depends on. It points into the checkout, so a move undoes it."""
    return os.fsencode(ROOT) + b"\n" + (ROOT / "pyproject.toml").read_bytes()


def stamp(extra: str) -> Path:
    return VENV / (f"quadric-{extra}-installed" if extra else "quadric-installed")


def is_installed(extra: str) -> bool:
    usable = PYTHON.exists() and stamp(extra).exists() and not UNFINISHED.exists()
    return usable and stamp(extra).read_bytes() == recipe()


def try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


@contextmanager
def sole_installer() -> Iterator[None]:
    """Two first starts at once take turns. The system frees the lock if its holder is killed."""
    VENV.mkdir(exist_ok=True)
    with (VENV / "quadric-lock").open("ab") as lock:
        if not try_lock(lock.fileno()):
            say("Waiting for another start of Quadric to finish setting up...")
            while not try_lock(lock.fileno()):
                time.sleep(0.2)
        yield


def has_working_pip() -> bool:
    probe = "import sys, pip.__main__; sys.exit(sys.version_info < (3, 11))"
    return PYTHON.exists() and not subprocess.run([PYTHON, "-I", "-c", probe], capture_output=True).returncode


def check_python() -> None:
    """Where a library has no wheel, pip tries to compile it, and fails with pages of errors."""
    if sys.version_info[:2] > (3, NEWEST_MINOR) or sys.maxsize < 2**32:
        example = f"py -3.{NEWEST_MINOR}" if sys.platform == "win32" else f"python3.{NEWEST_MINOR}"
        raise SetupError(
            f"Quadric's libraries are made for a 64-bit Python from 3.11 to 3.{NEWEST_MINOR}. "
            f"This is {sys.version_info[0]}.{sys.version_info[1]}, with {sys.maxsize.bit_length() + 1} bits.\n"
            f"Install one from python.org, and start Quadric with it:\n    {example} main.py"
        )
    if sys.platform == "darwin":
        release, _, machine = platform.mac_ver()
        if machine != "arm64" or int(release.partition(".")[0]) < OLDEST_MACOS:
            raise SetupError(
                f"Quadric's libraries need macOS {OLDEST_MACOS} or later, and a Python made for Apple silicon. "
                f"This is macOS {release} on {machine}."
            )


def create_environment() -> None:
    check_python()
    if not all(map(importlib.util.find_spec, ("venv", "ensurepip"))):
        raise SetupError(
            "This Python lacks its venv module. On Debian or Ubuntu, run:\n"
            f"    sudo apt-get install python3.{sys.version_info.minor}-venv"
        )
    say(f"Creating a Python environment in {VENV}...")
    for extra in ("", *EXTRAS):
        stamp(extra).unlink(missing_ok=True)
    for folder in (PYTHON.parent, VENV / "lib"):
        shutil.rmtree(folder, ignore_errors=True)
    if run(sys.executable, "-I", "-m", "venv", VENV):
        raise SetupError(f"Could not create {VENV}: the cause is above.")


def install(extra: str) -> None:
    wanted, extras = recipe(), {extra}
    repair = ["--force-reinstall"] if UNFINISHED.exists() else []
    if not has_working_pip():
        create_environment()
    if repair:
        say("The last set-up was interrupted, so it starts again.")
        extras.update(UNFINISHED.read_text().split(","))
    names = ",".join(name for name in EXTRAS if name in extras)
    say(f"Installing Quadric's libraries{f' and {extra} tools' if extra else ''}. This takes a few minutes...")
    UNFINISHED.write_text(names)
    project = f"{ROOT}[{names}]" if names else ROOT
    status = run(PYTHON, "-I", "-m", "pip", "install", "--disable-pip-version-check", *repair, "-e", project)
    # Status 1 is pip giving up in good order, say with no network: what worked before still does.
    if status == 0 or (status == 1 and not repair):
        UNFINISHED.unlink()
    if status:
        raise SetupError("The libraries could not be installed: the cause is above. Mend it and start again.")
    for installed in {"", *extras}:
        stamp(installed).write_bytes(wanted)
    say("Quadric is set up.")


def draws(arguments: list[str]) -> bool:
    """Whether Qt will be loaded. The other commands run on a server that has none of its libraries."""
    return not arguments or arguments[0] in (*EXTRAS, "report") or os.path.exists(arguments[0])  # noqa: PTH110


def set_up(arguments: list[str]) -> None:
    extra = arguments[0] if arguments and arguments[0] in EXTRAS else ""
    if not is_installed(extra):
        with sole_installer():
            if not is_installed(extra):
                install(extra)
    if draws(arguments):
        prepare_system(testing=extra == "test")


def hand_over(*arguments: str) -> None:
    # -P keeps a stray numpy.py or resources/ in the working directory from being imported.
    command = [str(PYTHON), "-P", "-m", *arguments]
    if sys.platform == "win32":  # Its exec returns to the shell at once and loses the exit status.
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the command too, which needs time to tidy up.
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


def run_tests(arguments: list[str]) -> None:
    if not any(os.path.exists(argument.partition("::")[0]) for argument in arguments):  # noqa: PTH110
        os.chdir(ROOT)
    hand_over("pytest", *(arguments or ["-n", "logical"]))


def main(arguments: list[str]) -> int:
    try:
        set_up(arguments)
        if arguments[:1] == ["test"]:
            run_tests(arguments[1:])
        if arguments[:1] == ["build"]:
            os.chdir(ROOT)
            hand_over("PyInstaller", "--noconfirm", *arguments[1:], "workbench/bundle/quadric.spec")
        hand_over("workbench", *arguments)
    except SetupError as error:
        say(str(error))
    except OSError as error:
        say(f"Cannot set up {VENV}: {error}")
    except KeyboardInterrupt:
        return 130
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
