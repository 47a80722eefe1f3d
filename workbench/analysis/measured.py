"""A rule of waveforms seen in its own features: what plots and tables show in place of the raw samples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import FeatureMap
from algorithms.rules.rule import Rule
from workbench.analysis.outcome import Fitted
from workbench.data.dataset import Column


def with_measured(fitted: Fitted, monitor: Monitor) -> Fitted:
    """`fitted` with its field `measured` filled in, if the rule was offered curves. It measures every row."""
    problem, rule = fitted.problem, fitted.rule
    offered = {name for curve in problem.mapping.curves for name in curve.samples}
    reads_samples = not offered.isdisjoint(feature.name for feature in rule.model_features)
    if fitted.measured or reads_samples or not (offered or rule.curves):
        return fitted
    own = FeatureMap(problem.mapping.inputs, rule.model_features)
    values = np.empty((len(own.features), len(problem.matrix)))

    def measure(block: slice) -> None:
        values[:, block] = own.points(problem.matrix, block)

    parallel_map(measure, row_blocks(len(problem.matrix), len(own.inputs) // 8), monitor)
    features = tuple(replace(feature, formula=None) for feature in own.features)
    readings = np.array([feature.to_readings(row) for feature, row in zip(features, values, strict=True)])
    samples = {name for curve in rule.curves for name in curve.samples}
    kept = {c.name: c for c in problem.dataset.columns if not (c.curve or c.name in samples)}
    made = [Column(f.name, row, unit=f.unit) for f, row in zip(features, readings, strict=True) if f.name not in kept]
    mapping = FeatureMap.of(features)
    sample = replace(problem.sample.with_values(values.T, tuple(each.name for each in features)), described=features)
    measured = replace(
        problem,
        dataset=replace(problem.dataset, columns=(*kept.values(), *made)),
        mapping=mapping,
        matrix=readings.T,
        sample=replace(sample, rows=problem.sample.rows, curves=()),
    )
    if isinstance(rule, Rule):
        scorer = replace(rule.fitted, columns=tuple(range(len(features))), learnt=None, watch=None)
        rule = replace(rule, mapping=mapping, fitted=scorer)
    return replace(fitted, measured=replace(fitted, problem=measured, rule=rule))
