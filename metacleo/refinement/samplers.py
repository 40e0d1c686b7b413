"""The sampler that the option names, and the one that proposes a given member."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

from optuna.samplers import BaseSampler, RandomSampler, TPESampler

from metacleo.errors import MetaCLEOError

Samplers = Callable[..., BaseSampler]  # gives a trial's sampler, for the keyword `seed`
_NAMED: dict[str, Samplers] = {
    "tpe": partial(TPESampler, n_startup_trials=5),
    "random": RandomSampler,
}


def sampler_of(given: Any) -> Samplers:
    """A named one is seeded anew for each trial, or processes would propose the same."""
    if isinstance(given, BaseSampler):
        own = deepcopy(given)  # a fit changes no parameter of its estimator
        return lambda seed: own
    if (name := str(given or "tpe").lower()) not in _NAMED:
        raise MetaCLEOError(
            f"The option sampler is {given!r}. Give tpe, random, or in Python any Optuna sampler."
        )
    return _NAMED[name]


class GivenParams(RandomSampler):
    def __init__(self, params: Mapping[str, Any]) -> None:
        super().__init__()
        self._params = params

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        return self._params[param_name]
