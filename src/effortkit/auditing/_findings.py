"""What a check returns."""

import math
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


# Status, headline, detail and figure.
Verdict = tuple[str, str, str, Figure]


class Lacking(Exception):
    """Raised by a check that cannot run. The message completes "Needs ..."."""
