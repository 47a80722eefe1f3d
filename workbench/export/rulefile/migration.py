"""Older versions of the rule file, rewritten as the present one. Nothing else knows of them."""

from typing import Annotated, Any

import msgspec

from workbench.export.rulefile.parts import NotEmpty
from workbench.export.rulefile.regression import Quantity


class _Version1(msgspec.Struct):
    """Where version 1 differs. Every other field keeps its place, so a complaint about it names the right one."""

    features: Annotated[list[Quantity], NotEmpty]
    inputs: None = None


def migrated(file: dict[str, Any]) -> dict[str, Any]:
    if file.get("version") != 1:
        return file
    inputs, features = [], []
    for old in msgspec.convert(file, _Version1).features:
        inputs.append({"name": old.name, "unit": old.unit})
        expression = {"operation": "ln", "operands": [old.name]} if old.logarithm else old.name
        features.append({**inputs[-1], "expression": expression})
    return file | {"version": 2, "inputs": inputs, "features": features}
