"""The meta-regressor that turns a pilot's measures into those of the whole table.

It learns how far each measure moves per unit of shortfall (the log of how much of the table the
pilot missed), so a pilot that saw everything is left as it is. Measures move on the arcsine
scale, which keeps them between 0 and 1 and evens out their noise.
"""

from functools import cache
from importlib.resources import files
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from metacleo.profiling.complexity.exact import COSTLY_MEASURES
from metacleo.profiling.complexity.pilot import HALVED, SHORTFALLS

MODEL_FILE = "complexity_model.json"

_GAMMA = 0.01
_RIDGE = 0.3
_MOST_DEVIATIONS = 4
_DECIMALS = 5


class ComplexityModel(BaseModel):
    """Kernel ridge regression, as plain data. Its examples are measures, never rows of a table."""

    format_version: Literal[1] = 1
    inputs: list[str]
    centres: list[float]
    scales: list[float]
    examples: list[list[float]]
    coefficients: dict[str, list[float]]  # for each measure, one per example

    @classmethod
    def fit(cls, pilots: pd.DataFrame, exact: pd.DataFrame) -> Self:
        """Learn from tables' pilots and their exact measures, one table a row."""
        inputs = model_inputs(pilots)
        centres, scales = inputs.mean(), inputs.std().replace(0, 1)
        examples = _standardised(inputs.to_numpy(), centres.tolist(), scales.tolist())
        coefficients = {}
        for name in SHORTFALLS:
            slopes, weights = observed_slopes(pilots, exact, name)
            ridge = KernelRidge(_RIDGE, kernel="rbf", gamma=_GAMMA).fit(examples, slopes, weights)
            coefficients[name] = ridge.dual_coef_.round(_DECIMALS).tolist()
        return cls(
            inputs=list(inputs),
            centres=centres.tolist(),
            scales=scales.tolist(),
            examples=examples.round(_DECIMALS).tolist(),
            coefficients=coefficients,
        )

    def predict(self, pilots: pd.DataFrame) -> pd.DataFrame:
        inputs = model_inputs(pilots)[self.inputs].to_numpy()
        points = _standardised(inputs, self.centres, self.scales)
        kernel = rbf_kernel(points, np.array(self.examples), gamma=_GAMMA)
        return corrected(pilots, {name: kernel @ row for name, row in self.coefficients.items()})


@cache
def shipped_model() -> ComplexityModel:
    return ComplexityModel.model_validate_json((files(__package__) / MODEL_FILE).read_bytes())


def model_inputs(pilots: pd.DataFrame) -> pd.DataFrame:
    inputs = dict(zip(pilots.columns, pilots.to_numpy().T, strict=True))
    for name in (*COSTLY_MEASURES, "C1", "C2"):
        inputs[name] = _angle(inputs[name])
        if name + HALVED in inputs:
            inputs[name + HALVED] = inputs[name] - _angle(inputs[name + HALVED])
    return pd.DataFrame(inputs, pilots.index)


def observed_slopes(
    pilots: pd.DataFrame, exact: pd.DataFrame, name: str
) -> tuple[np.ndarray, np.ndarray]:
    """What a regressor should learn for one measure, and the weight of each example."""
    shortfall = pilots[SHORTFALLS[name]].to_numpy()
    moved = _angle(exact[name].to_numpy()) - _angle(pilots[name].to_numpy())
    return moved / np.where(shortfall > 0, shortfall, np.inf), shortfall**2


def corrected(pilots: pd.DataFrame, slopes: dict[str, np.ndarray]) -> pd.DataFrame:
    """The costly measures, each moved along its slope if it has one."""
    measures = {name: pilots[name].to_numpy() for name in COSTLY_MEASURES}
    for name, slope in slopes.items():
        angle = _angle(measures[name]) + slope * pilots[SHORTFALLS[name]].to_numpy()
        measures[name] = np.sin(np.clip(angle, 0, np.pi / 2)) ** 2
    return pd.DataFrame(measures, pilots.index)


def _angle(shares: np.ndarray) -> np.ndarray:
    return np.arcsin(np.sqrt(np.clip(shares, 0, 1)))


def _standardised(inputs: np.ndarray, centres: list[float], scales: list[float]) -> np.ndarray:
    return np.clip((inputs - centres) / scales, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
