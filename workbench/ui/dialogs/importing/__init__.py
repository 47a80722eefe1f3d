"""The import preview: what the file holds beside what is made of it, with every guess open to correction."""

from workbench.ui.dialogs.importing.dialog import ImportDialog

__all__ = ["ImportDialog"]
