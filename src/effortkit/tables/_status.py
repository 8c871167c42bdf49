"""Which rows are finished, which are still open and which were cancelled."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._checks import Mask, suggest
from .columns import EMPTY_LABEL, encode_labels
from .names import counted, listed, name_key, name_words, vocabulary
from .roles import find_completed, find_named

UNKNOWN, FINISHED, OPEN, CANCELLED = range(4)

_STATUS_COLUMNS = (
    "status statuscode state issuestatus taskstatus projectstatus currentstatus workflowstate "
    "statuscategory estado statut"
)
_FLAG_COLUMNS = "done isdone finished isfinished completed iscompleted complete closed resolved"
_CANCELLED_WORDS = vocabulary(
    "cancelled canceled cancel abandoned aborted rejected declined withdrawn dropped removed "
    "duplicate obsolete invalid wont won wontfix wontdo discarded scrapped terminated "
    "abgebrochen storniert annule cancelado"
)
_CANCELLED_NAMES = vocabulary("cannotreproduce notabug notaproblem notplanned outofscope")
_OPEN_WORDS = vocabulary(
    "open opened reopened new todo backlog progress inprogress doing wip started active ongoing "
    "pending waiting awaiting blocked hold paused deferred postponed planned planning ready review "
    "testing test qa development selected draft estimated proposed triage assigned not "
    "unresolved unfinished incomplete partially offen arbeit bearbeitung ouvert cours abierto curso"
)
_FINISHED_WORDS = vocabulary(
    "done closed resolved finished complete completed released delivered shipped deployed fixed "
    "verified invoiced erledigt fertig geschlossen abgeschlossen termine ferme terminado cerrado"
)
_FLAGS = dict.fromkeys(("yes", "y", "true", "1", "x"), FINISHED) | dict.fromkeys(
    ("no", "n", "false", "0", name_key(EMPTY_LABEL)), OPEN
)


@dataclass(frozen=True)
class Progress:
    open: Mask
    cancelled: Mask
    known: bool  # whether anything in the table tells finished work from open
    notes: list[str]


def classify(table: pd.DataFrame, finished: Iterable[str] = ()) -> Progress:
    """A status that we know decides; otherwise the completion date does.

    `finished` names more statuses that mean finished.
    """
    states = np.full(len(table), UNKNOWN, np.int8)
    status, completed = find_named(table, _STATUS_COLUMNS), find_completed(table)
    extra, notes = list(finished), []
    if status is not None:
        codes, labels = encode_labels(table[status])
        meanings = _meanings(labels, extra)
        if FINISHED not in meanings and 2 * np.count_nonzero(meanings) < len(labels) - 1:
            meanings = [UNKNOWN] * len(labels)  # not a workflow: a state may be New York
        states = np.array(meanings, np.int8)[codes]
        if completed is None and FINISHED in meanings and (states == UNKNOWN).any():
            unknown = [labels[code] for code in np.unique(codes[states == UNKNOWN])]
            notes.append(
                f"Took {counted(int((states == UNKNOWN).sum()), 'row')} with the status "
                f"{listed(unknown, 8)} as still open; --finished STATUS says otherwise."
            )
            states[states == UNKNOWN] = OPEN
    elif extra:
        raise ValueError("--finished names a status, but the table has no column of statuses")
    elif (flags := _flags(table)) is not None:
        states = flags

    if completed is not None:
        states = np.where(states == UNKNOWN, _states_by_date(table[completed]), states)
    if (resolution := find_named(table, "resolution")) is not None:
        codes, labels = encode_labels(table[resolution])
        states[np.array([_meaning(label) == CANCELLED for label in labels])[codes]] = CANCELLED
    return Progress(states == OPEN, states == CANCELLED, bool(states.any()), notes)


def _states_by_date(completed: pd.Series) -> Any:
    if completed.dtype.kind == "M":
        return np.where(completed.notna(), FINISHED, OPEN)
    # Dates that could be read two ways, or words such as "ongoing" among them.
    codes, labels = encode_labels(completed)
    states = [FINISHED if re.search(r"\d", label) else _meaning(label) or OPEN for label in labels]
    return np.array(states)[codes]


def _meanings(labels: list[str], finished: list[str]) -> list[int]:
    keys = [name_key(label) for label in labels]
    for status in finished:
        if name_key(status) not in keys:
            raise ValueError(f"no row has the status {status!r}. {suggest(status, labels[:-1])}")
    named = set(map(name_key, finished))
    return [
        FINISHED if key in named else _meaning(label)
        for key, label in zip(keys, labels, strict=True)
    ]


def _meaning(label: str) -> int:
    words = {*name_words(label), name_key(label)}
    if words & (_CANCELLED_WORDS | _CANCELLED_NAMES) and label.lower() != "won":
        return CANCELLED
    if words & _OPEN_WORDS:
        return OPEN
    return FINISHED if words & _FINISHED_WORDS else UNKNOWN


def _flags(table: pd.DataFrame) -> Any:
    """The states in a yes-or-no column such as "Done", or in "% complete"; None without one."""
    name = find_named(table, _FLAG_COLUMNS)
    if name is not None and table[name].dtype.kind != "M":
        codes, labels = encode_labels(table[name])
        if all(name_key(label) in _FLAGS for label in labels):
            return np.array([_FLAGS[name_key(label)] for label in labels], np.int8)[codes]
    name = find_named(table, "%complete %done percentcomplete percentdone complete% done%")
    if name is not None and table[name].dtype.kind in "if":
        whole = 100 if table[name].max() > 1 else 1
        return np.where(table[name] >= whole, FINISHED, OPEN)
    return None
