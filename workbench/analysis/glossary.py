"""The few terms of art that have no plainer word, each with its meaning. The window explains them on hover."""

from __future__ import annotations

import re
from collections.abc import Iterator

TERMS = {
    "held-out": "Rows that the rule was not fitted to. The rows are split into sets, and each set is judged by a rule "
    "fitted to the others, as new parts will be.",
    "95% interval": "The range in which the true figure very likely lies. More rows make it narrower.",
    "escape": "A faulty part that the rule passes as good.",
    "false alarm": "A good part that the rule calls faulty.",
    "no decision": "The rule gives no answer where a reading is missing, or the row is unlike any that it has seen.",
    "stretches": "Runs of neighbouring rows. They are held out together, so that drift cannot flatter the rule.",
    "cluster": "A group of rows that are much alike. A class with several causes has several.",
    "radial basis network": "A weighted sum of smooth bumps, each centred on a typical row.",
    "shallow tree": "A few yes-or-no questions on the readings. Each tree adds a little to the score.",
    "residual": "The measured value less the predicted one.",
    "R²": "The share of the target's variation that the rule explains. 1 is perfect.",
    "RMS": "The typical size of an error: the root of the mean of the squared errors.",
    "standard error": "How far a coefficient would typically move if it were fitted to other such rows.",
    "Cpk": "The distance from the mean to the nearer limit, in three short-term standard deviations. "
    "1.33 is the usual least.",
}
_PLACES = {term.casefold(): meaning for term, meaning in TERMS.items()}
_PATTERN = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, TERMS))})s?(?!\w)".replace(r"\ ", r"\s"), re.IGNORECASE)


def annotated(text: str) -> Iterator[tuple[str, str]]:
    """The text in pieces, each with its meaning if it is a term."""
    done = 0
    for found in _PATTERN.finditer(text):
        yield text[done : found.start()], ""
        yield found[0], _PLACES.get(" ".join(found[1].casefold().split()), "")
        done = found.end()
    yield text[done:], ""
