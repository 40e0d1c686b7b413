"""Each row's chance to be in a sample, and the weight that makes up for it."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.optimize import brentq

from metacleo.sampling.clock import Clock
from metacleo.sampling.survey import Part, Survey, class_keys
from metacleo.sources.source_table import SourceTable

_ROWS_OF_A_CLASS, _SHARE_OF_A_CLASS = 1000, 0.01  # the least of a sample that each class gets
_SHARE_OF_RARE_CLASSES = 0.25
_STRAY_ROWS = 20
_RECENT = 0.01  # with this, half of a sample comes from the latest tenth of the rows
_SURE_HITS = 10  # rows in the pilot that show an entity to be large


@dataclass(frozen=True)
class Design:
    """How a sample is drawn."""

    survey: Survey
    rows: int  # about as many as it will have
    rare: dict[str, float]  # the chance of each class that gets more than its share
    group: str | None
    clock: Clock | None  # by which recent rows are favoured

    @classmethod
    def of(
        cls,
        survey: Survey,
        rows: int,
        *,
        has_classes: bool,
        group: str | None = None,
        clock: Clock | None = None,
    ) -> Self:
        """Recent rows are not favoured if that would split entities or waste a rare class."""
        if survey.usable_rows <= rows:
            return cls(survey, rows, {}, None, None)
        classes: dict[str, int] = (survey.classes or {}) if has_classes else {}
        least = max(_ROWS_OF_A_CLASS, _SHARE_OF_A_CLASS * rows)
        least = min(least, _SHARE_OF_RARE_CLASSES * rows / max(1, len(classes)))
        rare = {
            key: min(1.0, least / count)
            for key, count in classes.items()
            if key and count * rows / survey.usable_rows < least
        }
        is_scarce = any(classes[key] > _STRAY_ROWS for key in rare)
        return cls(survey, rows, rare, group, None if group or is_scarce else clock)

    def draw(self) -> tuple[SourceTable, np.ndarray] | None:
        """The sample and its weights, which include the table's own. None if it has no row."""
        chances, tables, weights = _Chances(self), [], []
        for part in self.survey.rows:
            is_kept, kept_weights = chances.choose(part)
            if is_kept.any():
                tables.append((part.batch.place, part.batch.table(is_kept)))
                weights.append(kept_weights)
        return (self.survey.rows.source.joined(tables), np.concatenate(weights)) if tables else None


class _Chances:
    def __init__(self, design: Design) -> None:
        self._design, survey = design, design.survey
        self._takes_all = survey.usable_rows <= design.rows
        if self._takes_all:
            return
        pilot, rows = survey.pilot.frame, survey.rows
        # Its last digits depend on how the table was cut into parts.
        self._mean_weight = float(np.float32(survey.weight / survey.usable_rows))
        weights = rows.weights_in(pilot)
        is_usable = pilot[rows.label].notna().to_numpy() & np.isfinite(weights) & (weights > 0)
        if design.clock:
            self._times = np.sort(self._times_in(pilot[is_usable]))
        if design.group:
            self._large = self._large_entities(pilot[design.group])
        self._level = self._level_for(pilot[is_usable], weights[is_usable])

    def choose(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        """Which rows are drawn, and their weights."""
        design, is_usable = self._design, part.is_usable
        if self._takes_all:
            return is_usable, part.weights[is_usable]
        names = design.clock.column.names if design.clock else ()
        # The chance of a row of mean weight in a common class, which then gets the weight 1.
        usual = np.minimum(1, self._level * self._recency(part.batch.columns(names)))
        chances = np.minimum(1, usual * self._heaviness(part.weights))
        if design.rare:
            keys, places = class_keys(part.labels)
            chances = np.fmax(chances, np.array([design.rare.get(key, 0) for key in keys])[places])
        is_kept = is_usable & (self._draws(part) < chances)
        weights = usual * (part.weights / self._mean_weight)
        return is_kept, weights[is_kept] / chances[is_kept]

    def _level_for(self, pilot: pd.DataFrame, weights: np.ndarray) -> float:
        """The factor of all chances with which the sample has its size."""
        design, survey = self._design, self._design.survey
        classes = survey.classes or Counter()
        rare_rows = sum(chance * classes[key] for key, chance in design.rare.items())
        share = (design.rows - rare_rows) / survey.usable_rows
        if not len(pilot) or not (design.clock or survey.rows.weight):
            return share
        recency, heaviness = self._recency(pilot), self._heaviness(weights)

        def excess(level: float) -> float:
            return np.minimum(1, np.minimum(1, level * recency) * heaviness).mean() - share

        return brentq(excess, 0, 2) if excess(2) > 0 else 2

    def _heaviness(self, weights: np.ndarray) -> np.ndarray | float:
        """A row of twice the weight has twice the chance, unless its entity decides."""
        return 1.0 if self._design.group else weights / self._mean_weight

    def _recency(self, frame: pd.DataFrame) -> np.ndarray:
        if not (self._design.clock and len(self._times)):
            return np.ones(len(frame))
        times = self._times_in(frame)
        ranks = sum(self._times.searchsorted(times, side) for side in ("left", "right")) / 2
        return 1 / (1 - ranks / len(self._times) + _RECENT)

    def _times_in(self, frame: pd.DataFrame) -> np.ndarray:
        """Rows without a date count as the earliest."""
        assert self._design.clock
        return np.nan_to_num(self._design.clock.in_other_rows(frame).values, nan=-np.inf)

    def _draws(self, part: Part) -> np.ndarray:
        """The rows of an entity share a draw, unless there is none or it is large."""
        if not (group := self._design.group):
            return part.draws
        draws = self._entity_draws(part.batch.columns([group])[group])
        return np.where(np.isnan(draws) | np.isin(draws, self._large), part.draws, draws)

    def _large_entities(self, pilot: pd.Series) -> np.ndarray:
        """The draws of entities so large that a sample could hold only a few of them whole."""
        draws, hits = np.unique_counts(self._entity_draws(pilot))
        most_hits = 2 * self._design.rows**0.5 * len(pilot) / self._design.survey.wanted_rows
        return draws[hits > max(most_hits, _SURE_HITS)]

    def _entity_draws(self, entities: pd.Series) -> np.ndarray:
        places, distinct = pd.factorize(entities)
        texts = pa.array(distinct if distinct.dtype.kind in "iuf" else distinct.astype(str))
        keys = pc.utf8_lower(pc.utf8_trim_whitespace(texts.cast(pa.large_string())))
        seed = f"{self._design.survey.rows.seed:016}"
        hashes = pd.util.hash_array(np.asarray(keys, object), hash_key=seed, categorize=False)
        return np.append((hashes >> 11) / 2**53, np.nan)[places]
