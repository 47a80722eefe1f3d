"""What a tester's lot shows against its spec limits: the yield, what fails and why, and the odd parts that pass."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, listed, percent
from algorithms.rules.screen import Screen
from algorithms.screen.pat import LEAST_IN_LOT, PatOptions
from algorithms.stakes import Stakes
from workbench.analysis.failures import failed_rows
from workbench.analysis.findings import Finding, Offer
from workbench.analysis.kinds.screen import LotKind
from workbench.analysis.problem import Problem, untested_rows
from workbench.analysis.settings import Settings
from workbench.analysis.spec_limits import CAPABLE, capability_of, counted_rows, group_codes, index_text, limited
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.named_tests import WAIVED, named_rows
from workbench.data.parts import die_places, naming_columns, part_codes
from workbench.data.steps.retests import first_and_last
from workbench.quantities import Scale, limit_text

FEW_RUNS = 20  # up to so many failing runs are told one by one, and fewer parts have no yield worth quoting
MOST_TESTS, MOST_ODD, MOST_CAUSES = 6, 5, 8


@dataclass(frozen=True, eq=False)
class Lot:
    """A tester's runs, sorted into those that passed and those that failed."""

    dataset: Dataset
    passed: Bools  # for every row
    failed: Bools  # a row with no verdict, or one that is excluded, has neither

    @staticmethod
    def of(problem: Problem, good: str | None, monitor: Monitor) -> Lot:
        """The lot as judged by the label, whose `good` class passes, or else by the limits."""
        dataset = problem.dataset
        if problem.label and good is not None:
            codes, levels = problem.label.coded()
            judged, failed = codes >= 0, np.array([*(level != good for level in levels), False])[codes]
        else:
            judged, failed = ~untested_rows(dataset), np.zeros(dataset.rows, bool)
            for rows in failed_rows(dataset, monitor).values():
                failed[rows] = True
        judged = judged if dataset.excluded is None else judged & ~dataset.excluded
        return Lot(dataset, judged & ~failed, judged & failed)

    def yield_words(self) -> tuple[str, str]:
        """A headline, and a sentence with the counts behind it."""
        rows, codes = np.flatnonzero(self.passed | self.failed), part_codes(self.dataset)
        first, last = first_and_last(np.unique(rows if codes is None else codes[rows], return_inverse=True)[1])
        runs, parts = counted(len(rows), "run"), counted(len(last), *self._noun)
        if len(last) < FEW_RUNS:
            failing, passing = int(self.failed.sum()), np.flatnonzero(self.passed)
            which = f"Passed: {self._runs(passing)}." if len(passing) else "None passed."
            if len(rows) == 1:
                return f"The run {'fails' if failing else 'passes'}", "The file holds no other."
            return f"{failing or 'None'} of {runs} {'fail' if failing > 1 else 'fails'}", which
        at_first, at_last = (int(self.passed[rows[own]].sum()) for own in (first, last))
        told = f"{at_last:,} of {parts} pass."
        if len(last) < len(rows):
            told = f"{at_last:,} of {parts} pass in the end, after {counted(len(rows) - len(last), 'retest')}."
            told += f" First-pass yield {percent(at_first / len(last))}."
        return f"Yield {percent(at_last / len(last))}", told

    def findings(self, monitor: Monitor) -> list[Finding]:
        causes = {name: rows[self.failed[rows]] for name, rows in failed_rows(self.dataset, monitor).items()}
        causes = {name: rows for name, rows in causes.items() if len(rows)}
        is_large = (self.passed | self.failed).sum() >= FEW_RUNS
        losses, weak = self._losses(causes) if is_large else ([], [])
        runs = self._failing_runs(causes) if self.failed.sum() <= FEW_RUNS else []
        odd = self._odd_parts(monitor) if self.passed.sum() >= LEAST_IN_LOT else []
        return [*losses, *runs, *self._waived(), *odd, *weak]

    @property
    def _noun(self) -> tuple[str, str]:
        return ("die", "dies") if die_places(self.dataset) else ("part", "parts")

    def _losses(self, causes: dict[str, Ints]) -> tuple[list[Finding], list[Finding]]:
        """Findings on the tests that fail most, and on those that are not capable."""
        rows, groups = counted_rows(self.dataset), group_codes(self.dataset)
        cpks = {column.name: capability_of(column, rows, groups).cpk for column in limited(self.dataset)}
        weak = sorted((name for name in cpks if cpks[name] < CAPABLE), key=cpks.__getitem__)
        named = listed([f"{name} ({index_text(cpks[name])})" for name in weak], MOST_TESTS)
        tight = f"Too close to their limits, with a Cpk under {CAPABLE}: {named}."
        top = sorted(causes, key=lambda name: -len(causes[name]))[:MOST_TESTS]
        strays = "A test that fails in spite of a high Cpk is catching stray defects."
        remarks = [tight] * bool(weak) + [strays] * any(cpks.get(name, 0) >= CAPABLE for name in top)
        capability = [Finding(" ".join(remarks))] * bool(remarks)
        if not causes:
            return [], capability
        explained, with_top = (len(np.unique(np.concatenate([causes[n] for n in names]))) for names in (causes, top))
        text = f"{counted(len(causes), 'test')} cause{'s' * (len(causes) == 1)} the loss."
        text += f" The {len(top)} below fail {with_top:,} of {counted(explained, 'run')}." * (len(causes) > len(top))
        if unexplained := int(self.failed.sum()) - explained:
            text += f" For {unexplained:,} more the file names no test."
        table = [[name, f"{len(causes[name]):,}", index_text(cpks.get(name, math.nan))] for name in top]
        return [Finding(text, [["Test", "Fails", "Cpk"], *table])], capability

    def _failing_runs(self, causes: dict[str, Ints]) -> list[Finding]:
        """What every failing run fails on, and then a sentence for each set of runs that fail the same other tests."""
        tests, failing = {column.name: column for column in limited(self.dataset)}, np.flatnonzero(self.failed)
        shared = tuple(name for name, rows in causes.items() if len(rows) == len(failing))
        alike = defaultdict[tuple[str, ...], list[int]](list)
        for row in failing.tolist():
            alike[tuple(name for name, rows in causes.items() if row in rows and name not in shared)].append(row)

        def told(names: tuple[str, ...], rows: Ints, also: str = "") -> Finding:
            on = listed([name + _reading(tests.get(name), rows) for name in names], MOST_CAUSES)
            text = f"R{self._runs(rows)[1:]} {also}fail{'s' * (len(rows) == 1)}"
            return Finding(f"{text} on {on}." if names else f"{text}, and the file does not say on what.")

        found = [told(shared, failing)] if shared else []
        also = "also " * bool(shared)
        return found + [told(names, np.array(rows), also) for names, rows in alike.items() if names or not shared]

    def _waived(self) -> list[Finding]:
        used = {column.name: column for column in limited(self.dataset) if column.role == Role.feature}
        waived = {name: rows for name, rows in named_rows(self.dataset, WAIVED).items() if name in used}
        if not waived:
            return []
        each = [f"{name}{_reading(used[name], rows)} in {counted(len(rows), 'run')}" for name, rows in waived.items()]
        text = f"The tester passed readings outside their limits, which this rule fails: {listed(each)}."
        names = listed(list(waived), 3)
        urgency = f"The rule fails {names}, which the tester lets pass."
        return [Finding(text, offer=Offer("Leave those tests out", ignored=tuple(waived), urgency=urgency))]

    def _odd_parts(self, monitor: Monitor) -> list[Finding]:
        """A finding on the passing parts that part average testing would stop, with an offer to do so."""
        kind = LotKind()
        problem, learner = kind.pose(self.dataset), Settings().learner(kind.methods[kind.default_method])
        try:
            rule = kind.fit(problem, learner, Stakes(), monitor.quiet()).rule
        except InputError:  # too few good parts have readings
            return []
        assert isinstance(rule, Screen)
        good, codes = self.passed & ~untested_rows(self.dataset), part_codes(self.dataset)
        scores, sigmas = rule.score(problem.matrix, monitor.quiet()), PatOptions().sigmas
        odd = np.flatnonzero(good & (scores > 1))
        odd = odd[np.argsort(-scores[odd], kind="stable")]
        count, among = (len(np.unique(own if codes is None else codes[own])) for own in (odd, np.flatnonzero(good)))
        far = f"more than {sigmas:g} sigmas from the rest in some test"
        if not count:
            return [Finding(f"No {self._noun[0]} that passes is odd: none lies {far}.")]
        worst = odd[:MOST_ODD]
        points = rule.fitted.model_points(problem.mapping.points(problem.matrix, worst, rule.fitted.columns))
        causes = [_oddest_test(rule, point, score) for point, score in zip(points.T, scores[worst], strict=True)]
        names = self._names(worst) or [f"Run {row + 1:,}" for row in worst.tolist()]
        table = [
            [name, cause, f"{sigmas * score:.0f}"]
            for name, cause, score in zip(names, causes, scores[worst], strict=True)
        ]
        text = f"Odd, though inside the limits: {count:,} of {among:,} passing {self._noun[1]} with readings, {far}."
        heading = [self._noun[0].capitalize(), "Odd in", "Sigmas"]
        return [Finding(text, [heading, *table], 2, Offer("Stop the odd ones too", method=kind.default_method))]

    def _names(self, rows: Ints) -> list[str]:
        """How the file knows these rows' parts. Empty if it does not, or if all its rows are one part."""
        if places := die_places(self.dataset):
            wafers = [column for column in self.dataset.having(Role.group) if column.summary.distinct > 1]
            return [", ".join(cells) for cells in zip(*(c.text(rows) for c in (*wafers, *places)), strict=True)]
        serial = next(iter(naming_columns(self.dataset)), None)
        return serial.text(rows) if serial and serial.summary.distinct > 1 else []

    def _runs(self, rows: Ints) -> str:
        """'runs 1, 2 and 4', with each one's part if that is known."""
        names = self._names(rows) or [""] * len(rows)
        each = [f"{row + 1}" + f" ({name})" * bool(name) for row, name in zip(rows.tolist(), names, strict=True)]
        if len(rows) > 2 and not any(names) and np.ptp(rows) == len(rows) - 1:
            return f"runs {each[0]} to {each[-1]}"
        return f"run{'s' * (len(rows) > 1)} {listed(each, FEW_RUNS)}"


def _oddest_test(rule: Screen, point: Floats, score: float) -> str:
    """The one test that would still stop the part if the limits were as wide as they can be."""
    widest = replace(rule.oddness, limit=rule.oddness.limit * score * (1 - 1e-9))
    return rule.model_features[int(widest.causes(point[:, None])[:, 0].argmax())].name


def _reading(column: Column | None, rows: Ints) -> str:
    """' (1.157 nF, over 1.15 nF)', for the worst of these rows. Empty for a test that only passes or fails."""
    if column is None or column.limits is None:
        return ""
    if np.isnan(values := column.values[rows]).all():
        return " (no reading)"
    lows, highs = column.limits.of_each_row(len(column.values))[rows].T
    worst = int(np.nan_to_num(np.fmax(lows - values, values - highs), nan=-math.inf).argmax())
    value, low, high = float(values[worst]), float(lows[worst]), float(highs[worst])
    if math.isinf(value):
        return " (out of range)"
    if not (value < low or value > high):
        return f" ({Scale.of(value, column.unit).text(value)})"
    side, limit = ("under", low) if value < low else ("over", high)
    scale = Scale.of(limit or value, column.unit)
    shown = scale.text(value, min(abs(value - limit) / 2, abs(value) / 500))
    return f" ({shown}, {side} {limit_text(limit, column.unit, scale)})"
