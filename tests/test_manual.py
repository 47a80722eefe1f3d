import re

from PIL import Image

from algorithms.methods import METHODS
from algorithms.policy import Reason
from tests.manual_pictures.pictures import SCENES, remake
from tests.manual_pictures.tables import DOCS, PAGE, TABLE, methods_in, refreshed

TEXT = PAGE.read_text(encoding="utf-8")


def test_the_option_tables_are_fresh():
    assert refreshed(TEXT) == TEXT, "run python -m tests.manual_pictures"


def test_a_stale_table_is_mended():
    stale = TEXT.replace("| `coverage` | `0.5` |", "| `coverage` | `0.6` |")
    assert stale != refreshed(stale) == TEXT


def test_every_method_and_reason_is_on_the_page():
    tabled = [name for heading in TABLE.findall(TEXT) for name in methods_in(heading)]
    assert sorted(tabled) == sorted(METHODS.keys() - {"auto", "spec"})
    assert [name for name in METHODS if f"\n| `{name}` | {METHODS[name].title} |" not in TEXT] == []
    assert [reason for reason in Reason if reason and f"\n| {reason.text} |" not in TEXT] == []


def test_every_picture_has_a_scene_and_together_they_are_small():
    pictures = list((DOCS / "images").iterdir())
    assert {path.stem for path in pictures} == SCENES.keys()
    assert sum(path.stat().st_size for path in pictures) < 1_500_000
    pages = "".join(path.read_text(encoding="utf-8") for path in (*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")))
    assert set(re.findall(r"images/([\w-]+)\.png", pages)) <= SCENES.keys()


def test_a_scene_plays(desktop, tmp_path):
    with Image.open(remake("two-roots", tmp_path)) as picture:
        assert picture.size == (720, 380)
        assert len(picture.getcolors()) > 100
