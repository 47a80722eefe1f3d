"""Gathering the licence texts of all that goes into the app."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from workbench import licences

# Their wheels lack their own licence, or those of the libraries that are compiled into them.
ONLY_IN_SOURCE = ("hdf5plugin", "scikit-rf")
# Pip runs hdf5plugin's setup.py, which would ask a compiler about each of these. Windows has none.
_PROBED = ("CPP11", "CPP14", "CPP20", "SSE2", "SSSE3", "AVX2", "AVX512", "OPENMP", "NATIVE")
_NO_PROBING = {f"HDF5PLUGIN_{feature}": "False" for feature in _PROBED}
_NOT_COMPILED = re.compile(r"/(contrib|docs?|examples|programs|python|tests)/")


def gathered(modules: Iterable[str], binaries: Iterable[str], downloads: Path) -> dict[str, str]:
    """The texts by title, for these modules and the files of these shared libraries."""
    owners = metadata.packages_distributions()
    names = {name for module in modules for name in owners.get(module.partition(".")[0], ())}
    texts = licences.of_installed(names - {"quadric"} | {"pyinstaller"})  # the programs begin with its loader
    for library in map(metadata.distribution, ONLY_IN_SOURCE):
        if archive := _source_of(library, downloads):
            texts[licences.title_of(library)] += licences.joined(in_archive(archive))
    return texts | of_system(binaries)


def in_archive(path: Path) -> dict[str, bytes]:
    with tarfile.open(path) as archive:
        return {
            member.name: file.read()
            for member in archive
            if licences.is_licence_file(member.name) and not _NOT_COMPILED.search(member.name)
            if member.size and (file := archive.extractfile(member))
        }


def of_system(binaries: Iterable[str]) -> dict[str, str]:
    """Of the libraries that come from the packages of a Debian or Ubuntu system."""
    paths = {str(Path(path).resolve()) for path in binaries if path.startswith(("/lib", "/usr/lib"))}
    if not (paths and shutil.which("dpkg-query")):
        return {}
    # A package may list under /lib what now lies under /usr/lib.
    patterns = sorted(f"*{path.removeprefix('/usr')}" for path in paths)
    lines = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout.splitlines()
    texts = {}
    for package in sorted({line.partition(":")[0] for line in lines if not line.startswith("diversion ")}):
        if (notice := Path("/usr/share/doc", package, "copyright")).is_file():
            texts[package] = f"The system's package {package}." + licences.joined(_with_cited(notice))
    return texts


def _with_cited(notice: Path) -> dict[str, bytes]:
    """Debian's notices only point to the common licences."""
    content = notice.read_bytes()
    cited = [Path(path.decode()) for path in re.findall(rb"/usr/share/common-licenses/[\w.-]*\w", content)]
    return {notice.name: content} | {path.name: path.read_bytes() for path in cited if path.is_file()}


def _source_of(library: metadata.Distribution, downloads: Path) -> Path | None:
    name, version = library.name, library.version
    archive = downloads / f"{name.replace('-', '_')}-{version}.tar.gz"
    if not archive.is_file():
        wanted = ["--no-deps", "--no-binary", name, "--dest", str(downloads), f"{name}=={version}"]
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "download", *wanted], env=os.environ | _NO_PROBING)
    if archive.is_file():
        return archive
    complaint = f"The source of {name} could not be fetched, so the app lacks licence texts. Do not pass it on."
    if os.environ.get("CI"):
        sys.exit(complaint)
    print(complaint, file=sys.stderr)
    return None
