"""Views: the matrices that learners see of a table, each built from shared blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from metacleo.learners.views import categories, generated, geometry, scaling, words
from metacleo.learners.views.encoder import Encoder, Joined


@dataclass(frozen=True)
class View:
    make: Callable[[], Encoder]
    inputs: tuple[str, ...] = ()
    guides: tuple[str, ...] = ()  # further inputs that only fitting needs
    # Trees put thresholds between neighbouring values, so they are grown on smoothed ones.
    smoothed: bool = False


def _joined(*inputs: str) -> View:
    return View(Joined, inputs)


VIEWS = {
    # Blocks
    "centred": View(scaling.Centred, smoothed=True),
    "z_scores": View(scaling.ZScores),
    "soft_z_scores": View(scaling.SoftlyClipped, ("z_scores",)),
    "one_scale": View(partial(scaling.ZScores, one_scale=True)),
    "ranks": View(scaling.Ranks),
    "normal_scores": View(scaling.NormalScores, ("ranks",), smoothed=True),
    "ramps": View(scaling.Ramps, ("ranks",)),
    "codes": View(categories.Codes),
    "indicators": View(categories.Indicators),
    "rates": View(categories.LabelRates),
    "pair_rates": View(categories.PairRates, ("ranks",)),
    "formulas": View(generated.Formulas, guides=("weighted",), smoothed=True),
    "discriminants": View(geometry.Discriminants, ("standard",), smoothed=True),
    "directions": View(partial(generated.Leading, 8), ("learned_metric",), smoothed=True),
    "word_scores": View(words.WordScores, smoothed=True),
    # For trees: gaps stay gaps
    "native": _joined("codes", "centred"),
    "ordinal": _joined("centred", "codes"),
    "encoded": _joined("ordinal", "rates"),
    "arithmetic": _joined("encoded", "formulas"),
    "crossed": _joined("encoded", "pair_rates"),
    "oblique": _joined("encoded", "discriminants"),
    "rotated": _joined("encoded", "discriminants", "directions"),
    "worded": _joined("encoded", "word_scores"),
    # For all other learners: no gaps, and comparable scales
    "standard": _joined("z_scores", "indicators", "rates"),
    "squashed": _joined("soft_z_scores", "indicators", "rates"),
    "quantile": _joined("normal_scores", "indicators", "rates"),
    "natural": _joined("one_scale", "indicators", "rates"),
    "splines": _joined("ramps", "indicators", "rates"),
    "mixed": _joined("splines", "soft_z_scores"),
    "crossed_splines": _joined("splines", "pair_rates"),
    "unit": _joined("ranks", "indicators"),
    "components": View(partial(geometry.Components, whiten=False), ("squashed",), smoothed=True),
    "whitened": View(partial(geometry.Components, whiten=True), ("standard",)),
    "weighted": View(geometry.ForestScales, ("squashed",)),
    "learned_scales": View(partial(geometry.LearnedMetric, diagonal=True), ("squashed",)),
    "learned_metric": View(partial(geometry.LearnedMetric, diagonal=False), ("squashed",)),
}
