"""An end-of-line test stand: rare faults of two kinds, three measurements that matter, and batches that drift."""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from algorithms.base.options import Options
from algorithms.expressions.features import Feature
from algorithms.synthetic.populations import LogNormal, NormalClasses
from algorithms.synthetic.truth import Batches, Truth


class Measurement(NamedTuple):
    feature: Feature
    nominal: float
    sigma: float  # over all batches
    shared: float  # the share of the variance that lies between batches
    shifts: tuple[float, float] = (0, 0)  # of the two kinds of fault


STEADY, DRIFTING = 0.14, 0.978
LEAKAGE = 2
MEASUREMENTS = (
    Measurement(Feature("C_par", "F"), 4.7e-12, 0.108e-12, STEADY, (0.26e-12, 0.26e-12)),
    Measurement(Feature("f_res", "Hz"), 2.4e9, 3.23e6, STEADY, (-8.8e6, 8.8e6)),
    Measurement(Feature("I_leak", "A"), 5e-9, 0.65e-9, STEADY, (0.6e-9, 0.6e-9)),
    Measurement(Feature("R_dc", "Ohm"), 50, 0.43, STEADY),
    Measurement(Feature("Temp", "°C"), 23, 1, DRIFTING),
    Measurement(Feature("Hum", "%"), 45, 4, DRIFTING),
    Measurement(Feature("V_sup", "V"), 3.3, 0.01, DRIFTING),
    Measurement(Feature("Gain", "dB"), 20, 0.3, DRIFTING),
    Measurement(Feature("Phase", "°"), 10, 1, DRIFTING),
    Measurement(Feature("Force", "N"), 12, 0.5, DRIFTING),
)
CLUSTERING = 1.5  # many batches have no fault, and a bad one has eight times the usual rate
LOG_LEAKAGE_SIGMA = 0.8


class StandOptions(Options, frozen=True):
    fault_rate: Annotated[
        float, Meta(title="Fault rate", description="The share of parts that are faulty.", ge=0.001, le=0.5)
    ] = 0.02
    fault_size: Annotated[
        float,
        Meta(
            title="Fault size",
            description="Scales how far faulty parts lie from good ones. At 0 nothing but the batch hints at a fault.",
            ge=0,
            le=5,
        ),
    ] = 1.0
    batch_size: Annotated[
        int, Meta(title="Parts in a batch", description="How many parts share one drift.", ge=1, le=1_000_000)
    ] = 125
    skewed: Annotated[
        bool,
        Meta(title="Skewed leakage", description="Make I_leak log-normal, with a long tail. The Bayes risk stays."),
    ] = False

    def truth(self) -> Truth:
        features, nominals, sigmas, shared, shifts = zip(*MEASUREMENTS, strict=True)
        nominal, sigma = np.array(nominals), np.array(sigmas)
        steps = self.fault_size * np.array(shifts).T / sigma
        if self.skewed:
            nominal[LEAKAGE], sigma[LEAKAGE] = math.log(nominal[LEAKAGE]), LOG_LEAKAGE_SIGMA
        normal = NormalClasses.blobs([nominal + steps * sigma, [nominal]], sigma)
        return Truth(
            features,
            ("FAIL", "PASS"),
            np.array([self.fault_rate, 1 - self.fault_rate]),
            LogNormal(normal, (LEAKAGE,)) if self.skewed else normal,
            Batches(self.batch_size, np.array(shared), CLUSTERING),
        )
