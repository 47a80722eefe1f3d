"""Which Quadric this is."""


def version() -> str:
    from importlib import metadata  # slow to load, and seldom needed

    try:
        return metadata.version("quadric")
    except metadata.PackageNotFoundError:
        return "(not installed)"
