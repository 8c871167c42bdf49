"""Rows that sum up other rows. A task may be named Total, so a label alone is not enough."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from .._checks import Floats, Mask
from ._cells import Cells, Reading, matches, text_blocks, tidy
from ._durations import DURATION, read_durations
from ._numbers import NUMBER, read_numbers

LAST_ROWS = 8  # where totals of any name, and footers, are looked for
_TOTAL = r"(?:grand |sub-? ?)?totals?"
_SUMMARY = re.compile(
    rf"(?:{_TOTAL}|sum|\N{{GREEK SMALL LETTER SIGMA}}|average|avg|mean|median|count|min|max|overall"
    r"|gesamt(?:summe|ergebnis)?|summe|mittelwert|totaal|totale|somme|suma|итого|合计|合計)\s*:?"
)
_ALSO_NAMES = ("max", "min", "count")


def find_totals(columns: list[Cells]) -> Mask:
    """Totals and averages at the end, and labelled subtotals anywhere."""
    totals = np.zeros(len(columns[0]), bool)
    rows = sorted({*range(len(totals))[-LAST_ROWS:], *_labelled_rows(columns[:3])} - {0})
    if not rows:
        return totals
    # Slicing first spares Arrow from joining all chunks.
    positions = pa.array([row - rows[0] for row in rows])
    picked = pa.chunked_array(
        [c for cells in columns for c in cells[rows[0] :].take(positions).chunks]
    )
    cells = tidy(picked.combine_chunks())
    are_amounts = matches(cells, f"{NUMBER}|{DURATION}").reshape(len(columns), -1).T
    texts = np.array(cells.to_pylist(), dtype=object).reshape(len(columns), -1).T

    labels = [
        [label for label in text[~is_amount] if label]
        for text, is_amount in zip(texts, are_amounts, strict=True)
    ]
    closing = len(rows)  # from here on, each row is labelled as a summary and has no other text
    while closing and len(labels[closing - 1]) == 1 and _SUMMARY.fullmatch(labels[closing - 1][0]):
        closing -= 1
    if all(each[0] in _ALSO_NAMES for each in labels[closing:]):
        closing = len(rows)

    sums = _Sums(columns, totals)
    for i, row in enumerate(rows):
        amounts = np.flatnonzero(are_amounts[i]).tolist()
        if not amounts or len(labels[i]) > 2:
            continue
        if i >= closing and row >= len(totals) - LAST_ROWS:
            is_sum = labels[i][0] in ("total", "sum") and not totals[row - 1]
            totals[row] = not is_sum or any(sums.could_hold(column, row) for column in amounts)
        elif any(re.fullmatch(r"(grand |sub-? ?)totals?:?", label) for label in labels[i]):
            totals[row] = True
        elif any(
            re.search(rf"\b{_TOTAL}\b", each) or _SUMMARY.fullmatch(each) for each in labels[i]
        ):
            totals[row] = 2 * sum(sums.holds(column, row) for column in amounts) >= len(amounts)
        elif row == len(totals) - 1 >= 3 and not labels[i] and len(amounts) >= 2:
            totals[row] = all(sums.holds(column, row) for column in amounts)
        if totals[row]:
            sums.section = row + 1
    return totals


def _labelled_rows(columns: list[Cells]) -> list[int]:
    rows: list[int] = []
    for cells in columns:
        start = 0
        for chunk, text in zip(cells.chunks, text_blocks(cells), strict=True):
            if (b"l" in text and b"otal" in text) or (b"L" in text and b"OTAL" in text):
                labelled = matches(tidy(chunk), rf"{_TOTAL}\b.*|.*\b{_TOTAL}:?")
                rows += (start + np.flatnonzero(labelled)).tolist()
            start += len(chunk)
    return rows


class _Sums:
    """Checks a cell against those above it, converting a column only when it must."""

    def __init__(self, columns: list[Cells], totals: Mask) -> None:
        self.section = 0  # the first row after the last total
        self._columns = columns
        self._totals = totals
        self._running: dict[int, list[tuple[Floats, Floats]]] = {}

    def could_hold(self, column: int, row: int) -> bool:
        """Whether the cell is as large as those just above it, as even a stale sum is."""
        nearby = _readings(self._columns[column][max(self.section, row - 50) : row + 1])
        return not nearby or any(np.nanmax(each[:-1], initial=0) <= each[-1] for each in nearby)

    def holds(self, column: int, row: int) -> bool:
        """Whether the cell is the sum of its section or of all rows above."""
        cells = self._columns[column]
        if column not in self._running:
            if not self.could_hold(column, row):
                return False
            self._running[column] = [(each, np.nancumsum(each)) for each in _readings(cells)]
        for values, running in self._running[column]:
            sums = [running[row - 1] - (running[self.section - 1] if self.section else 0)]
            if row >= len(values) - LAST_ROWS:
                sums.append(np.nansum(values[:row][~self._totals[:row]]))
            if values[row] > 0 and np.isclose(sums, values[row], rtol=1e-3).any():
                return True
        return False


def _readings(cells: Cells) -> list[Any]:
    reading = read_numbers(cells, ".,")
    if not isinstance(reading, Reading):
        reading = read_durations(cells, "hours", None)
    return list(reading.values.values()) if isinstance(reading, Reading) else []
