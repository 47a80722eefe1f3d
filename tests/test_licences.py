"""The licence texts that the app must carry."""

import io
import re
import shutil
import tarfile
import tomllib
from pathlib import Path

import pytest

from resources import FOLDER
from workbench import licences
from workbench.bundle import notices
from workbench.ui.about import About, Licences


@pytest.fixture(scope="module")
def texts():
    return {title.split()[0].casefold().replace("_", "-"): text for title, text in licences.licences().items()}


def test_every_library_has_its_text_and_no_tool_is_listed(texts):
    project = tomllib.loads((FOLDER.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    required = {re.split("[<>=]", line)[0].casefold() for line in project["dependencies"]}
    assert required | {"python", "llvmlite", "shiboken6"} <= texts.keys() and "pytest" not in texts
    terms = re.compile("redistribut|permission|warrant", re.IGNORECASE)
    assert {name for name, text in texts.items() if not terms.search(text)} <= set(notices.ONLY_IN_SOURCE)
    assert "PYTHON SOFTWARE FOUNDATION LICENSE" in texts["python"]


@pytest.mark.parametrize("name", ["pyside6-essentials", "shiboken6", "nptdms"])
def test_the_lesser_gpl_comes_with_the_gpl_that_it_builds_on(texts, name):
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in texts[name] and "GNU GENERAL PUBLIC LICENSE" in texts[name]


def test_a_source_archive_gives_each_text_of_what_is_compiled_once(tmp_path):
    files = {"LICENSE": "own", "lib/a/COPYING": "a's", "lib/b/LICENSES/A.txt": "a's", "lib/a/tests/COPYING": "unused"}
    with tarfile.open(tmp_path / "source.tar.gz", "w:gz") as archive:
        for name, text in (files | {"setup.py": "code"}).items():
            (member := tarfile.TarInfo(f"x-1/{name}")).size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    text = licences.joined(notices.in_archive(tmp_path / "source.tar.gz"))
    assert re.findall(r"─ x-1/(\S+) ─+\s+(\S+)", text) == [("LICENSE", "own"), ("lib/a/COPYING", "a's")]


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs Debian's packages")
def test_a_system_library_brings_its_notice_and_the_licence_that_it_cites():
    texts = notices.of_system([*map(str, Path("/usr/lib").glob("*/libc.so.6")), __file__])
    assert list(texts) == ["libc6"] and "GNU LESSER GENERAL PUBLIC LICENSE" in texts["libc6"]


def test_about_leads_to_the_texts_that_came_with_the_app(window, tmp_path, monkeypatch):
    monkeypatch.setattr(licences, "GATHERED", tmp_path)
    for title, text in {"Qt 6.12": "<b>second", "numpy 2.4": "first"}.items():
        (tmp_path / f"{title}.txt").write_text(text)
    window.hub.actions["about"].trigger()
    window.findChild(About).licences.click()
    shown = window.findChild(Licences)
    assert shown.text.toPlainText() == "first"
    shown.titles.setCurrentRow(1)
    assert shown.text.toPlainText() == "<b>second"
