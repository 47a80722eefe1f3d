"""Strict JSON, laid out for a reader."""

import json

import msgspec

WIDTH = 100  # an object of plain values stays on one line if it is no longer than this


def indented(value: object) -> bytes:
    """UTF-8 with a row of numbers on one line. Floats round-trip, and NaN or infinity becomes null."""
    # Half a surrogate pair, as from a file name in an unknown encoding, has no place in UTF-8.
    return (_text(value, "") + "\n").encode(errors="replace")


def _text(value: object, margin: str) -> str:
    inner = margin + "  "
    if isinstance(value, dict):
        items, brackets = list(value.values()), "{}"
        parts = [f"{_text(str(key), inner)}: {_text(item, inner)}" for key, item in value.items()]
    elif isinstance(value, list | tuple):
        if set(map(type, value)) <= {float, int, type(None)}:
            return msgspec.json.encode(value).decode().replace(",", ", ")
        items, brackets = list(value), "[]"
        parts = [_text(item, inner) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else msgspec.json.encode(value).decode()
    if sum(map(len, parts)) <= WIDTH and not any(isinstance(item, dict | list | tuple) for item in items):
        return brackets[0] + ", ".join(parts) + brackets[1]
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{margin}{brackets[1]}"
