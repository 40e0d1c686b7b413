"""The estimator's options as command-line options and as keys of a config file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin

import click

from metacleo.cli.parameters import flag
from metacleo.errors import MetaCLEOError
from metacleo.options import Options

_METAVARS = {int: "N", float: "NUMBER", str: "NAME"}
_SHORTER = {"refine_trials": ["--refine"]}
_NULLS = ("", "~", "null")


def estimator_options(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Adds all options, or those of `names`, whose defaults are then an earlier run's."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for field in reversed(fields(Options)):
            if field.name in names or not names:
                command = _option(field, shows_default=not names)(command)
        return command

    return decorate


def chosen_options(typed: Mapping[str, Any], config: Path | None = None) -> dict[str, Any]:
    """The config file's values, overridden by those typed. `checked_options` converts them."""
    chosen = {name: value for name, value in typed.items() if value not in (None, (), {})}
    return {**(_read_config(config) if config else {}), **chosen}


def _option(field: Field[Any], shows_default: bool) -> Callable[..., Any]:
    name, text = flag(field.name), field.metadata["description"]
    if shows_default and field.default not in (None, ()):
        text += f"  [default: {field.default}]"
    kinds, metavar = _kinds(field), field.metadata.get("metavar")
    if bool in kinds:
        return click.option(f"{name}/--no-{name[2:]}", default=None, help=text)
    if Sequence in kinds:
        return click.option(
            name, multiple=True, metavar=metavar or "COL", help=f"{text} Repeatable."
        )
    if Mapping in kinds:
        text, metavar = f"{text} Repeatable.", metavar or "COL=KIND"
        return click.option(name, multiple=True, metavar=metavar, callback=_pairs, help=text)
    if Literal in kinds:
        literal = next(kind for kind in _members(field) if get_origin(kind) is Literal)
        choices = click.Choice(get_args(literal), case_sensitive=False)
        return click.option(name, type=choices, help=text)
    names = (*_SHORTER.get(field.name, ()), name, field.name)
    return click.option(*names, metavar=metavar or _METAVARS.get(kinds[0], "TEXT"), help=text)


def _members(field: Field[Any]) -> tuple[Any, ...]:
    return get_args(field.type) if get_origin(field.type) is Union else (field.type,)


def _kinds(field: Field[Any]) -> list[Any]:
    """The types that a field may have, without their arguments."""
    return [get_origin(kind) or kind for kind in _members(field)]


def _pairs(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    if unpaired := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"{unpaired[0]!r} is not of the form {option.metavar}.")
    return dict(text.rsplit("=", 1) for text in texts)


def _read_config(path: Path) -> dict[str, Any]:
    from metacleo.sources.files import read_yaml  # imported late to keep `--help` quick

    content = read_yaml(path) or {}
    if not isinstance(content, dict):
        raise MetaCLEOError(f"The config file {str(path)!r} must hold `option: value` lines.")
    values = {key.replace("-", "_"): value for key, value in content.items() if value not in _NULLS}
    for field in fields(Options):
        if Sequence in _kinds(field) and isinstance(values.get(field.name), str):
            values[field.name] = [values[field.name]]
    return values
