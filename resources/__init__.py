"""Files that ship with the product: icon, styles, templates, rule schema, licence texts and manual."""

from pathlib import Path

FOLDER = Path(__file__).parent
# Packaging puts a copy of docs/ here.
MANUAL = FOLDER / "manual" if (FOLDER / "manual").is_dir() else FOLDER.parent / "docs"
