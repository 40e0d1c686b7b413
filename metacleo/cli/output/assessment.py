"""Segments, gains and an evaluation, as the terminal shows them."""

from collections.abc import Callable, Sequence

from metacleo.assessment.gains import Gain
from metacleo.assessment.segments import Segment
from metacleo.cli.output.terminal import show, show_notices, show_table
from metacleo.jobs.evaluate import LoggedEvaluation
from metacleo.report.verdict import metric_name, metric_value
from metacleo.runtime.reasons.leading import short_number
from metacleo.targets.amount_metrics import AmountScorer
from metacleo.targets.kinds import AnyScorer


def show_gains(table: list[Gain]) -> None:
    if not table:
        return
    has_alarms = table[0].false_alarms is not None
    header = ["rows", "caught", "false alarms"] if has_alarms else ["rows", "their total"]
    rows = [
        [
            f"{gain.top:.0%}",
            gain.rows,
            *([gain.caught, gain.false_alarms] if has_alarms else [short_number(gain.caught)]),
            f"{gain.share_caught:.0%}",
        ]
        for gain in table
    ]
    show_table("The top of the list", ["top", *header, "of all"], rows)


def show_segments(segments: dict[str, list[Segment]], scorer: AnyScorer) -> None:
    share, metric = "{:.0%}".format, scorer.metric
    style = short_number if isinstance(scorer, AmountScorer) else share
    for column, groups in segments.items():
        cells: dict[str, Sequence[object]] = {
            "segment": [group.name for group in groups],
            "rows": [group.rows for group in groups],
            metric_name(metric): [
                _ranged(g.score if g.score is None else (g.score, *g.score.interval), _of(metric))
                for g in groups
            ],
            "predicted": [style(group.stated) for group in groups],
            "actual": [_ranged(group.observed, style) for group in groups],
            "flagged": [_ranged(group.flagged, share) for group in groups],
        }
        shown = {name: values for name, values in cells.items() if any(values)}
        show_table(
            f"By {column}, with 95% intervals", list(shown), zip(*shown.values(), strict=True)
        )


def _figure(value: float | None, metric: str) -> str:
    return "" if value is None else metric_value(value, metric)


def _of(metric: str) -> Callable[[float], str]:
    return lambda value: metric_value(value, metric)


def _ranged(figures: Sequence[float] | None, style: Callable[[float], str]) -> str:
    return "{} ({} to {})".format(*map(style, figures)) if figures else ""


def show_evaluation(result: LoggedEvaluation) -> None:
    found = result.found
    promised, metric = found.promised, found.promised.metric
    if found.metrics:
        rows = [
            [
                metric_name(name),
                *(_figure(one, name) for one in (found.promised_metrics.get(name), value)),
            ]
            for name, value in found.metrics.items()
        ]
        show_table("Metrics", ["", "promised", "now"], rows)
    show_segments(found.segments, found.scorer)
    show_gains(found.gains)
    show()
    show(f"{result.model} on {found.rows:,} rows", "bold")
    show(
        f"  Promised   {metric_name(metric)} {_ranged((promised, *promised.interval), _of(metric))}"
    )
    if (score := found.score) is not None:
        show(f"  Now        {metric_name(metric)} {_ranged((score, *score.interval), _of(metric))}")
    elif found.estimated is not None:
        expected = metric_value(found.estimated, metric)
        show(f"  To expect  {metric_name(metric)} {expected}, by the model's own confidence")
    for sentence in found.calibration_sentences():
        show(f"  {sentence}")
    show_notices(found.warnings)
    show()
    show(found.headline, "bold green" if found.trusted else "bold red")
    for told in found.alarms:
        show(f"  {told['message']}", "red")
