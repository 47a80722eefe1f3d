"""Files that ship with the product: icon, samples, templates, rule schema."""

from pathlib import Path

FOLDER = Path(__file__).parent
