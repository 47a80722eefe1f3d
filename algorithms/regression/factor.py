"""The triangular factor of a least-squares problem. Factors of row blocks merge, so any number of rows will fit."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace

import numpy as np
import scipy

from algorithms.arrays import Floats
from algorithms.blocks import parallel_map, row_blocks
from algorithms.monitor import Monitor
from algorithms.regression.design import Design, TermOptions
from algorithms.regression.polynomial import substituted
from algorithms.regression.readings import Readings

BLOCKS_PER_TASK = 8


@dataclass(frozen=True, eq=False)
class Factor:
    """R with RᵀR = AᵀA, where A holds the design's columns. AᵀA is never formed: it has half the digits."""

    design: Design
    triangle: Floats

    @staticmethod
    def of(readings: Readings, options: TermOptions, monitor: Monitor) -> Factor:
        """Rows with gaps are left out, and counted in the design's extent."""
        complete, extent = readings.without_gaps(monitor)
        return factor_of(complete, Design.of(options, extent), monitor)

    def __add__(self, other: Factor) -> Factor:
        design = replace(self.design, extent=self.design.extent + other.design.extent)
        return Factor(design, triangle_of(np.vstack([self._rescaled(design), other._rescaled(design)])))

    def _rescaled(self, wider: Design) -> Floats:
        """The wider design's columns are combinations of these, with weights no larger than one."""
        if not self.design.extent.rows:
            return self.triangle
        (centre, scale), (new_centre, new_scale) = self.design.scaling, wider.scaling
        slope = scale / new_scale
        slope[self.design.extent.idle(wider.intercept)] = 0
        terms, matrix = substituted(wider.columns, slope, (centre - new_centre) / new_scale)
        place = {term: index for index, term in enumerate(terms)}
        return self.triangle @ matrix[[place[term] for term in wider.columns]]


def factor_of(complete: Readings, design: Design, monitor: Monitor) -> Factor:
    width = len(design.columns)
    blocks = row_blocks(len(complete), width, least=4 * width)

    def reduced(task: list[slice]) -> Floats:
        return merged([triangle_of(design.values(complete.points(block)).T) for block in task], width)

    tasks = [blocks[start : start + BLOCKS_PER_TASK] for start in range(0, len(blocks), BLOCKS_PER_TASK)]
    return Factor(design, merged(parallel_map(reduced, tasks, monitor), width))


def merged(triangles: list[Floats], width: int) -> Floats:
    if not triangles:
        return np.zeros((width, width))
    return functools.reduce(lambda first, second: triangle_of(np.vstack([first, second])), triangles)


def triangle_of(matrix: Floats) -> Floats:
    """The square R of a QR factorisation. It may overwrite `matrix`."""
    rows, width = matrix.shape
    packed = scipy.linalg.lapack.dgeqrt(min(32, rows, width), matrix, overwrite_a=1)[0]
    triangle = np.zeros((width, width))
    triangle[:rows] = np.triu(packed[:width])
    return triangle
