"""Fitting a rule from Python, and checking it for drift."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.names import class_name
from algorithms.base.phrases import listed
from algorithms.drift.channels import KnownAnswers, class_indices
from algorithms.drift.check import DriftCheck
from algorithms.drift.findings import Drift
from algorithms.drift.summary import with_excerpt
from algorithms.expressions.deriving import Formulas, mapped
from algorithms.expressions.features import Feature, FeatureMap
from algorithms.methods import Classifier, Regressor, Screening, Specification, method_named
from algorithms.regression.readings import Readings
from algorithms.regression.rule import Regression
from algorithms.rules.fits import Context
from algorithms.rules.rule import Rule
from algorithms.rules.training import check_classes
from algorithms.sampling.labels import as_column, coded_labels
from algorithms.sampling.sample import Sample
from algorithms.screen.learner import screen_classes
from algorithms.spec import PASS, LimitPair, spec_classes, spec_policy
from algorithms.stakes import Stakes
from algorithms.waveforms.finding import find_curves


def fit(
    method: str,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    priors: Mapping[Any, float] | ArrayLike | None = None,
    costs: Mapping[Any, float] | ArrayLike | None = None,
    losses: Mapping[tuple[Any, Any], float] | ArrayLike | None = None,
    reject_cost: float | None = None,
    undecided: Hashable | None = None,
    novelty: bool = True,
    groups: ArrayLike | None = None,
    parts: ArrayLike | None = None,
    features: Sequence[str | Feature] | None = None,
    derive: Formulas = (),
    target: str | Feature | None = None,
    weights: ArrayLike | None = None,
    waveform: bool | None = None,
    rate: float | None = None,
    monitor: Monitor | None = None,
    **options: object,
) -> Any:
    """Fit `method` to rows X and labels y. It gives a `Rule`, or for a numeric target a `Regression`.

    `costs` are those of misjudging a true class, and `losses` is keyed by (true, decided). Like `priors`, they may
    instead be listed in the order of the sorted classes. `undecided` names a class for rows that would get no
    decision. Rows that share a value of `groups` are never split in tuning. Nor are those that share a value of
    `parts`, such as a serial, and they count once in the priors. `target` names a numeric y, and `weights` are one
    over the variances of its rows. `derive` adds features by formulas, such as "P = Torque * Speed"; the rule still
    takes the raw columns. `spec` takes `limits={name: (low, high)}`, and needs no y. So do `screen` and
    `pat`, which learn from the good class alone and give a `Screen`.
    `waveform` says whether the columns are the samples of a curve, which is otherwise judged from them, and `rate`
    is its sample rate in hertz. Other keywords are the method's own options.
    """
    chosen = method_named(method, Classifier if target is None else Regressor)
    matrix, mapping = mapped(X, features, derive)
    if novelty not in (True, False):
        raise InputError(f"novelty must be True or False, not {novelty!r}.")
    if not isinstance(monitor := monitor or Monitor().quiet(), Monitor):
        raise InputError("monitor must be an algorithms.monitor.Monitor. Give that your function for progress.")
    any_label = isinstance(chosen, Specification | Screening)
    if y is None and not any_label:
        raise InputError(f"{method} needs y, which says what is right for each row. screen needs none.")
    if isinstance(chosen, Regressor):
        assert y is not None
        if any(stake is not None for stake in (priors, costs, losses, reject_cost, undecided)):
            raise InputError(f"{method} predicts a number, so it takes no priors, costs or classes.")
        measured = target if isinstance(target, Feature) else Feature(target or "y")
        mapping = replace(mapping, curves=find_curves(mapping.features, mapping.table(matrix), waveform, rate))
        readings = Readings.of(matrix, y, mapping, measured)
        if groups is not None or parts is not None:
            codes = _kinship(len(matrix), groups, parts)
            readings = replace(readings, layout=replace(readings.as_sample(), groups=codes[0], parts=codes[1]))
        regression = chosen.learner(options).train_on(
            readings if weights is None else readings.weighted(weights), monitor
        )
        regression = with_excerpt(regression, matrix, readings.layout, targets=readings.y)
        return regression if novelty else replace(regression, novelty=False)
    if weights is not None:
        raise InputError(f"{method} decides classes, so it takes no weights. Give priors or costs instead.")
    if y is None and not len(matrix):
        raise InputError("X has no rows.")
    labels = np.full(len(matrix), PASS) if y is None else y
    table = mapping.table(matrix)
    sample, classes = labelled_sample(table, labels, mapping.features, groups, monitor, parts, any_label)
    if isinstance(chosen, Screening):
        names, good, merged = screen_classes(sample.classes, sample.counts)
        classes = tuple(dict(zip(sample.classes, classes, strict=True)).get(name, name) for name in names)
        sample = replace(sample, y=merged[sample.y], classes=names)
    stakes = Stakes(
        priors=_per_class(priors, classes, "priors"),
        costs=_per_class(costs, classes, "costs"),
        losses=_loss_rows(losses, classes),
        reject_cost=None if reject_cost is None else _number(reject_cost, "reject_cost"),
        undecided=None if undecided is None else _name(undecided, classes),
        novelty=bool(novelty),
    )
    policy = stakes.policy(sample.classes, np.ones(2) if y is None else sample.part_counts)
    if isinstance(chosen, Specification):
        limits = _bounds(options.pop("limits", {}), mapping)
        trained = replace(chosen.learner(options), limits=limits).train(sample, monitor, y is not None)
        return with_excerpt(trained.rule(classes, mapping, spec_policy(policy)), matrix, sample, y is not None)
    sample = replace(sample, curves=find_curves(mapping.features, sample.source, waveform, rate))
    if isinstance(chosen, Screening):
        limits = _bounds(options.pop("limits", {}), mapping)
        learner = replace(chosen.learner(options), limits=limits)
        rule: Rule = learner.train(sample, good, monitor).rule(classes, mapping, policy)
    else:
        assert isinstance(chosen, Classifier)
        rule = chosen.learner(options).train(sample, Context(policy, monitor)).rule(classes, mapping, policy)
    return with_excerpt(rule, matrix, sample, labelled=y is not None)


def check_drift(
    rule: Rule | Regression, X: ArrayLike, y: ArrayLike | None = None, *, groups: ArrayLike | None = None
) -> Drift:
    """Whether the measurements in X have moved since `rule` was learnt. The rows are in the order of their making.

    `y` has the classes or the target, where they are known, and `groups` each row's batch.
    """
    if not isinstance(rule, Rule | Regression):
        raise InputError(f"check_drift takes a rule, as fit gives it, and not a {type(rule).__name__}.")
    check = DriftCheck(rule)
    rule, matrix = rule.given(X) if isinstance(rule, Rule) else (rule, rule.matrix(X))
    labels: KnownAnswers = None
    batches = None
    if y is not None and isinstance(rule, Regression):
        labels = Readings.of(matrix, y, rule.mapping, rule.target).y
    elif y is not None and isinstance(rule, Rule):
        codes, found = coded_labels(y)
        labels = class_indices(rule, [_name(label, rule.classes) for label in found])[codes]
    if groups is not None:
        names, codes = np.unique(as_column(groups, "groups").astype(str), return_inverse=True)
        batches = codes, names.tolist()
    _check_length(len(matrix), y=labels, groups=batches and batches[0])
    check.add(rule, matrix, labels, batches)
    return check.result()


def labelled_sample(
    X: Floats,
    y: ArrayLike,
    features: tuple[Feature, ...],
    groups: ArrayLike | None = None,
    monitor: Monitor | None = None,
    parts: ArrayLike | None = None,
    for_spec: bool = False,
) -> tuple[Sample, tuple[Hashable, ...]]:
    """A `Sample` of the rows that have a label, and the classes as the caller spells them. X holds `features`."""
    codes, classes = coded_labels(y)
    if for_spec and len(classes) == 1:
        both = spec_classes((name := class_name(classes[0]),))
        codes = np.where(codes < 0, codes, np.int16(both.index(name)))
        classes = tuple(classes[0] if each == name else each for each in both)
    _check_length(len(X), y=codes)
    group_codes, part_codes = _kinship(len(X), groups, parts)
    names = tuple(map(class_name, classes))
    if len(set(names)) < len(names):
        alike = [repr(label) for label, name in zip(classes, names, strict=True) if names.count(name) > 1]
        raise InputError(f"y has classes that read the same: {listed(alike)}. Give them one type.")
    check_classes(names, "y")
    columns = tuple(feature.name for feature in features)
    sample = Sample(X, codes, names, columns, group_codes, monitor=monitor, described=features, parts=part_codes)
    return (sample.take(np.flatnonzero(codes >= 0)) if codes.min() < 0 else sample), classes


def _kinship(rows: int, groups: ArrayLike | None, parts: ArrayLike | None) -> tuple[Ints | None, Ints | None]:
    """Each row's group and part, as codes."""
    codes = None if groups is None else _group_codes(groups), None if parts is None else _part_codes(parts)
    _check_length(rows, groups=codes[0], parts=codes[1])
    return codes


def _check_length(rows: int, **given: Ints | Floats | None) -> None:
    for name, values in given.items():
        if values is not None and len(values) != rows:
            raise InputError(f"X has {rows} rows, but {name} has {len(values)}.")


def _bounds(limits: Any, mapping: FeatureMap) -> dict[str, LimitPair]:
    """Spec limits as the model reads its features."""
    try:
        pairs = {str(name): np.array(pair, float).reshape(2) for name, pair in limits.items()}
    except (AttributeError, TypeError, ValueError):
        raise InputError("Give limits as {name: (low, high)}, with None for a side that has none.") from None
    pairs |= {each.name: each.to_model(pairs[each.name]) for each in mapping.features if each.name in pairs}
    return {name: (None if np.isnan(a) else a, None if np.isnan(b) else b) for name, (a, b) in pairs.items()}


def _group_codes(groups: ArrayLike) -> Ints:
    """An integer code for each row's group. Rows without a group form one of their own."""
    values = as_column(groups, "groups")
    return np.unique(values.astype(str) if values.dtype == object else values, return_inverse=True)[1]


def _part_codes(parts: ArrayLike) -> Ints:
    """An integer code for each row's part. A row whose value is None, NaN or empty is a part of its own."""
    codes = _group_codes(values := as_column(parts, "parts"))
    unknown = np.isin(values.astype(str), ["", "None", "nan", "<NA>"])
    return np.where(unknown, len(codes) + np.arange(len(codes)), codes)


def _per_class(given: Any, classes: tuple[Hashable, ...], what: str) -> dict[str, float]:
    return {name: _number(value, what) for name, value in _keyed(given, classes, what)}


def _loss_rows(losses: Any, classes: tuple[Hashable, ...]) -> dict[str, dict[str, float]]:
    """Losses as {true: {decided: loss}}, from (true, decided) pairs or from a row for each true class."""
    if not (isinstance(losses, Mapping) and all(isinstance(key, tuple) and len(key) == 2 for key in losses)):
        whole = losses.T if hasattr(losses, "columns") else losses  # a table's items are its columns
        return {true: _per_class(row, classes, "a row of losses") for true, row in _keyed(whole, classes, "losses")}
    rows: dict[str, dict[str, float]] = {}
    for (true, decided), loss in losses.items():
        rows.setdefault(_name(true, classes), {})[_name(decided, classes)] = _number(loss, "losses")
    return rows


def _keyed(given: Any, classes: tuple[Hashable, ...], what: str) -> list[tuple[str, Any]]:
    """Class names with their values, from a mapping or from a sequence in the order of the classes."""
    if given is None:
        return []
    if hasattr(given, "items"):
        return [(_name(label, classes), value) for label, value in given.items()]
    names = [class_name(label) for label in classes]
    if not isinstance(given, Collection) or len(given) != len(names):
        raise InputError(f"Give {what} by class, or as one value for each of {listed(names, 12)}, in that order.")
    return list(zip(names, given, strict=True))


def _name(label: Hashable, classes: tuple[Hashable, ...]) -> str:
    """The name of the class that equals `label`, so that 1, 1.0 and True all find the same one."""
    return class_name(classes[classes.index(label)] if label in classes else label)


def _number(value: Any, what: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"Expected a number in {what}, not {value!r}.") from None
