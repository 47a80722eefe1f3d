"""python -m tests.manual_pictures [WORD...]: remake the manual's pictures that a word names, or all."""

import os
import sys
import tempfile

from PySide6.QtCore import qInstallMessageHandler

from tests.manual_pictures import DOCS, SCENES, remake


def tell(kind, context, message):
    if "propagateSizeHints" not in message:  # the offscreen platform says so at every layout
        print(message, file=sys.stderr)


def main(words):
    qInstallMessageHandler(tell)
    # Qt's offscreen platform finds no fonts on Windows.
    os.environ["QT_QPA_PLATFORM"] = "windows" if sys.platform == "win32" else "offscreen"
    for name in SCENES:
        if not words or any(word in name for word in words):
            with tempfile.TemporaryDirectory() as home:
                os.environ["QUADRIC_HOME"] = home  # so that nobody's recent files or layout show
                path = remake(name, DOCS / "images")
            print(f"{path.name:<24}{path.stat().st_size / 1000:>5.0f} kB")


if __name__ == "__main__":
    main(sys.argv[1:])
