"""Which Quadric this is."""

from importlib import metadata


def version() -> str:
    try:
        return metadata.version("quadric")
    except metadata.PackageNotFoundError:
        return "(not installed)"
