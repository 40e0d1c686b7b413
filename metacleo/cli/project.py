"""The command line as `mlflow run` calls it; see MLproject."""

import os
import sys

import click
import psutil

from metacleo.cli import main


def _launchers_folder() -> str:
    """Where the user typed `mlflow run`, which starts us in the project's folder instead."""
    # Only a shell may stand between us and the launcher, and its command names this module.
    parents = psutil.Process().parents()
    launcher = next(one for one in parents if "metacleo.cli.project" not in str(one.cmdline()))
    return launcher.cwd()


def _switches(command: click.Command) -> dict[str, click.Option]:
    switches = [p for p in command.params if isinstance(p, click.Option) and p.is_flag]
    found = {name: switch for switch in switches for name in switch.opts + switch.secondary_opts}
    for below in command.commands.values() if isinstance(command, click.Group) else ():
        found |= _switches(below)
    return found


def _translated(arguments: list[str]) -> list[str]:
    """An undeclared `-P top_h=3` arrives as `--top_h 3`, and `-P json=true` as `--json true`."""
    switches, words, translated = _switches(main), iter(arguments), []
    for word in words:
        if not word.startswith("--") or "=" in word:
            translated += [word] if word else []  # an optional argument that was not given
            continue
        flag, value = word.replace("_", "-"), next(words)
        if flag not in switches:
            translated.append(f"{flag}={value}")
        elif value.lower() in ("false", "no", "off", "0"):
            translated += {*switches[flag].opts, *switches[flag].secondary_opts} - {flag}
        else:
            translated.append(flag)
    return translated


if __name__ == "__main__":
    os.chdir(_launchers_folder())
    main(_translated(sys.argv[1:]), prog_name="metacleo")
