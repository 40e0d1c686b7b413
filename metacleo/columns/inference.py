"""The kind, encoder and features of every column of a table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metacleo.columns.fit_encoders import learn
from metacleo.columns.identifiers import numbers_identify
from metacleo.columns.kinds import Finding, as_given, detect, given_kinds
from metacleo.columns.parsers import Encoder, Features, NumberEncoder, plain_features
from metacleo.errors import Notice, notice
from metacleo.sources.frames import NUMERIC, dtype_kinds, number_block
from metacleo.sources.values.ambiguous_values import STYLE_KEYS, common_style
from metacleo.sources.values.cells import cells_of

_LEFT_OUT = {
    "identifier": "names each row and says nothing about new ones",
    "constant": "has the same value in every row",
}


@dataclass(frozen=True)
class Inference:
    kinds: dict[str, str]
    encoders: dict[str, Encoder]
    features: dict[str, Features]
    notices: list[Notice]


def infer(frame: pd.DataFrame, column_kinds: Mapping[str, str] | None) -> Inference:
    names = frame.columns.tolist()
    given = given_kinds(column_kinds, names)
    numeric = [place for place, kind in enumerate(dtype_kinds(frame)) if kind in NUMERIC]
    places = [p for p in numeric if given.get(names[p], ("number",))[0] == "number"]
    plain, block = [names[place] for place in places], number_block(frame, places)
    kinds = _numeric_kinds(plain, block)
    findings = {
        name: _find(frame[name], given.get(name), bool(numeric))
        for name in names
        if name not in kinds
    }
    kinds |= {name: finding.kind for name, finding in findings.items()}
    kinds = {name: given[name][0] if name in given else kinds[name] for name in names}
    if set(kinds.values()) == {"constant"}:  # a model needs a column, if only to learn the shares
        kinds[names[0]] = "category"
        findings[names[0]] = _find(frame[names[0]], ("category", None), True)
    styles = {kind: _table_style(frame, findings.values(), kind) for kind in STYLE_KEYS}
    encoders = _numeric_encoders(plain, block, styles["number"], given)
    features, notices = plain_features(plain, block), _left_out(kinds, given)
    for name, finding in findings.items():
        if finding.kind not in _LEFT_OUT:
            learned = learn(finding, styles.get(finding.kind))
            encoders[name], features[name] = learned.encoder, learned.features
            notices += learned.notices
    used = {name: encoders[name] for name in names if kinds[name] not in _LEFT_OUT}
    return Inference(kinds, used, features, notices)


def _find(column: pd.Series, given: tuple[str, str | None] | None, typed: bool) -> Finding:
    cells = cells_of(str(column.name), column)
    if given:
        return as_given(cells, *given)
    return detect(cells, isinstance(column.dtype, pd.CategoricalDtype), typed)


def _numeric_kinds(names: list[str], block: np.ndarray) -> dict[str, str]:
    constant = (block.min(axis=0) == block.max(axis=0)) | ~np.isfinite(block).any(axis=0)
    return {
        name: "constant" if same else "identifier" if numbers_identify(name, values) else "number"
        for name, same, values in zip(names, constant.tolist(), block.T, strict=True)
    }


def _numeric_encoders(
    names: list[str],
    block: np.ndarray,
    style: str | None,
    given: Mapping[str, tuple[str, str | None]],
) -> dict[str, Encoder]:
    """Failing any other sign, a later "1.234" is a fraction in a column that had fractions."""
    fractional = (np.floor(block) < block).any(axis=0).tolist()
    return {
        name: NumberEncoder(given.get(name, ("", None))[1] or style or ("point" if some else None))
        for name, some in zip(names, fractional, strict=True)
    }


def _table_style(frame: pd.DataFrame, findings: Collection[Finding], kind: str) -> str | None:
    shown = [f.readings.shown_style for f in findings if f.readings and f.kind == kind]
    return frame.attrs.get(STYLE_KEYS[kind]) or common_style(shown)


def _left_out(kinds: Mapping[str, str], given: Collection[str]) -> list[Notice]:
    notices = []
    for kind, reason in _LEFT_OUT.items():
        names = [name for name in kinds if kinds[name] == kind and name not in given]
        way_back = " To use it, set its kind in column_kinds." if kind == "identifier" else ""
        if len(names) > 5:
            listed = ", ".join(map(repr, names[:5]))
            message = f"{len(names):,} columns are left out, as each {reason}: {listed} and more."
            notices.append(notice(kind, message))
        else:
            notices += [
                notice(kind, f"Column {name!r} is left out: it {reason}.{way_back}", name)
                for name in names
            ]
    return notices
