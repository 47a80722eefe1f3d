"""Turns the JSON record of an older project file, or of a draft, into the present version. Nothing else knows them."""

from __future__ import annotations

from typing import Any

from workbench.privacy import full_path

Json = dict[str, Any]
_NO_LABEL = "No column looks like a label. Give one"


def migrated(record: Json, version: int) -> Json:
    """The record in the present version. It is changed in place."""
    if version == 1:
        _from_version_1(record)
    return record


def _from_version_1(record: Json) -> None:
    entries = record.get("work", {}).get("entries", [])
    tables = [table for table in record.get("tables", []) if isinstance(table, dict)]  # a draft only names them
    for entry in entries:
        entry["pasted"] = entry["origin"].pop("pasted", None)
        entry["excluded"] = entry["edits"].pop("excluded", None)
    for table in tables:  # notes had no topics, and their words can no longer change
        table["notes"] = [{"text": t, "topic": "no_label"} if _NO_LABEL in t else t for t in table["notes"]]
    if tables:  # full paths stood where the keys of links now do
        paths = [source["path"] for table in tables for source in table["sources"] if source["path"]]
        paths += [path for entry in entries for path in entry["origin"].get("paths", [])]
        record["links"] = {path: {"path": full_path(path).name, "last_seen": path} for path in paths}
