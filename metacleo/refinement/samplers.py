"""The sampler that the option names."""

from typing import Any

from optuna.samplers import BaseSampler, RandomSampler

from metacleo.errors import MetaCLEOError


def sampler_of(given: Any) -> BaseSampler | None:
    """None stands for TPE, which each trial seeds anew."""
    if given is None or isinstance(given, BaseSampler):
        return given
    named = {"tpe": None, "random": RandomSampler()}
    if str(given).lower() not in named:
        raise MetaCLEOError(
            f"The option sampler is {given!r}. Give tpe, random, or in Python any Optuna sampler."
        )
    return named[given.lower()]
