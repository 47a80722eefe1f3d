"""Where the product keeps its own files: settings, logs, work to recover, compiled code."""

import os
from pathlib import Path

import platformdirs


def user_folder() -> Path:
    """`QUADRIC_HOME` moves it, as for a copy on a stick. It may not exist yet."""
    return Path(os.environ.get("QUADRIC_HOME") or platformdirs.user_data_dir("Quadric", appauthor=False))
