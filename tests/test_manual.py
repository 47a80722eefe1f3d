import re

from PIL import Image

from algorithms.methods import METHODS
from algorithms.policy import Reason
from algorithms.synthetic import GENERATORS
from tests.manual_pictures import DOCS, SCENES, remake
from workbench.export.targets import TARGETS


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def test_every_method_reason_target_and_generator_is_on_its_page():
    wanted = {
        "methods.md": [f"| `{name}` | {method.title} |" for name, method in METHODS.items()],
        "decisions.md": [f"| {reason.text} | `{reason.name}` |" for reason in Reason if reason],
        "export.md": [f"| `{name}` |" for name in TARGETS],
        "generators.md": [f"`{name}`" for name in GENERATORS],
    }
    assert [text for name, texts in wanted.items() for text in texts if text not in page(name)] == []


def test_the_contents_lead_to_every_page():
    assert {path.name for path in DOCS.glob("*.md")} - set(re.findall(r"[\w-]+\.md", page("index.md"))) == {"index.md"}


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
