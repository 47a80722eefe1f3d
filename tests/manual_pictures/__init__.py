"""The manual's pictures."""

from tests.manual_pictures import guides, reference
from tests.manual_pictures.stage import DOCS, SCENES, remake

__all__ = ["DOCS", "SCENES", "guides", "reference", "remake"]
