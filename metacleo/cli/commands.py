"""How every command takes its options and ends on a mistake."""

from collections import Counter
from typing import Any

import click

from metacleo.cli.output.terminal import show
from metacleo.errors import MetaCLEOError, public_uri, without_secrets

_OVERRIDABLE = ("N", "NUMBER")  # by their metavar: the last value counts, as in most programs


class Commands(click.Group):
    def resolve_command(self, context: click.Context, words: list[str]) -> Any:
        name, command, rest = super().resolve_command(context, words)
        if command and not isinstance(command, click.Group):
            _refuse_repeats(click.Context(command, context, name, resilient_parsing=True), rest)
        return name, command, rest

    def invoke(self, context: click.Context) -> Any:
        words = list(context.args)
        try:
            return super().invoke(context)
        except MetaCLEOError as error:
            show(f"Error: {_without_logins(str(error), words)}", "red", stderr=True)
            _show_notes(error)
            context.exit(2)
        except click.UsageError as error:
            told = without_secrets(_without_logins(error.format_message(), words))
            if told == error.format_message():
                raise
            raise click.UsageError(told, error.ctx) from None
        except KeyboardInterrupt as interrupt:
            show("Interrupted.", stderr=True)
            _show_notes(interrupt)
            context.exit(130)
        except (SystemExit, BrokenPipeError) as ending:  # no traceback will show the notes
            _show_notes(ending)
            raise


def _refuse_repeats(context: click.Context, words: list[str]) -> None:
    """Click would keep the last of two labels or files, and drop the other without a word."""
    _, _, given = context.command.make_parser(context).parse_args(list(words))
    for option, count in Counter(given).items():
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if count > 1 and takes_one and option.metavar not in _OVERRIDABLE:
            raise MetaCLEOError(f"{option.opts[0]} takes one value, but was given {count} times.")


def _without_logins(message: str, words: list[str]) -> str:
    for word in words:
        value = word.partition("=")[2] if word.startswith("--") else word
        message = message.replace(value, public_uri(value))
    return message


def _show_notes(error: BaseException) -> None:
    for note in getattr(error, "__notes__", ()):
        show(note, "bold", stderr=True)
