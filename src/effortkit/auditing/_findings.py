"""A finding, and the words that findings are made of."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ._inference import Figure

FLAGGED, NOTED, CLEAR, SKIPPED = "flagged", "noted", "clear", "skipped"


@dataclass(frozen=True)
class Finding:
    """The outcome of one check.

    Attributes
    ----------
    check : its name, such as "totals" or "ties".
    status : "flagged" (a fault was found), "clear" (none was), "noted" (a figure without a
        verdict) or "skipped" (columns or rows are lacking).
    headline, detail : the verdict in a few words, and the evidence; `text` joins them.
    value, low, high : the figure of the detail and its interval; NaN where there is none.
    """

    check: str
    status: str
    headline: str
    detail: str
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @property
    def text(self) -> str:
        return f"{self.headline} {self.detail}"

    @property
    def flagged(self) -> bool:
        return self.status == FLAGGED

    def __str__(self) -> str:
        return self.text


# What a check returns: status, headline, detail and figure.
Verdict = tuple[str, str, str, Figure]


class Lacking(Exception):
    """Raised by a check that cannot run. The message completes "Needs ..."."""


def percent(value: float) -> str:
    """'12%', with a decimal where rounding would claim none or all."""
    near_an_end = 0 < abs(value) < 0.0095 or 0.995 <= value < 1
    text = f"{value:,.{int(near_an_end)}%}"
    return {"-0.0%": "0%", "0.0%": "0%", "-0%": "0%"}.get(text, text)


def signed(value: float) -> str:
    text = percent(value)
    return text if text.startswith(("-", "0%")) else f"+{text}"


def more_or_less(change: float, words: tuple[str, str] = ("more", "less")) -> str:
    return f"{percent(abs(change))} {words[change < 0]}"


def points(change: float) -> str:
    """A change in a share, in percentage points."""
    return f"{round(100 * change):+d}".replace("+0", "0")


def times(value: float) -> str:
    return f"{value:,.2f}" if value >= 0.1 else f"{value:.2g}"


def amount(value: float, unit: str | None = None) -> str:
    """'3,120 hours' or '2.5 hours'."""
    number = f"{value:,.0f}" if value >= 100 else f"{value:.{3 if value >= 10 else 2}g}"
    if unit is None:
        return number
    return f"{number} {unit.removesuffix('s') if number == '1' else unit}"


def span(figure: Figure, confidence: float, show: Callable[[float], str] = percent) -> str:
    """'(95% interval 3% to 9%)'."""
    if math.isnan(figure.low):
        return "(too few tasks for an interval)"
    return f"({100 * confidence:g}% interval {show(figure.low)} to {show(figure.high)})"
