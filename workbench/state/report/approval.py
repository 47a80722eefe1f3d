"""The report's part for those who sign it."""

from __future__ import annotations

import hashlib

from workbench.analysis.entry import Entry
from workbench.analysis.outcome import Outcome
from workbench.analysis.provenance import stored_rule
from workbench.export.report_parts import Facts, Part, Table, Text
from workbench.export.rulefile import encode

SIGNERS = ("Prepared by", "Approved by")


def approval(entry: Entry, outcome: Outcome) -> list[Part]:
    """The signatures are tied to one rule file by its hash. A rule that is only applied was signed for before."""
    blanks = Table(
        [["", "Name", "Date", "Signature"], *([who, "", "", ""] for who in SIGNERS)], (0, 1, 2, 3), form=True
    )
    if outcome.fitted.applied:
        return [blanks]
    digest = hashlib.sha256(encode(stored_rule(outcome, entry))).hexdigest()
    return [Facts([("Rule file's SHA-256", Text(digest, "code"))]), blanks]
