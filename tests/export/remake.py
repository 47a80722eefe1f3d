"""Writes the schema, and any fixture of the present version that is lacking. It never replaces a fixture."""

from pathlib import Path

import resources
from tests.export.rules import rule_named
from workbench.export import rulefile
from workbench.export.rulefile import json_text

FIXTURES = ["lda", "formulas", "limits on a logarithm", "diagonal mixture", "warped parzen", "logged target"]
FIXTURES += ["checklist", "network", "growing noise", "spec", "screen of skew", "a few features of waveforms"]
FIXTURES += ["trees", "average"]

if __name__ == "__main__":
    (resources.FOLDER / "rule.schema.json").write_bytes(json_text.indented(rulefile.schema()))
    folder = Path(__file__).parents[1] / "fixtures" / "rules" / f"version-{rulefile.VERSION}"
    folder.mkdir(exist_ok=True)
    for name in FIXTURES:
        if not (path := folder / f"{name.replace(' ', '-')}.json").exists():
            rulefile.write_rule(rulefile.stored(rule_named(name)), path)
