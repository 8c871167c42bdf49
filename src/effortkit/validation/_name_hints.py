"""What a column's name says about its use as a driver."""

from typing import Any

from ..tables.names import UNIT_WORDS, name_key, name_words, vocabulary

ID = "it names the rows"
OUTCOME = "it is known only once the work is done"
FROM_EFFORT = "it measures the effort, or is worked out from it"

_SIZE = vocabulary(
    "size loc kloc sloc ksloc lines fp fps afp ufp cfp ucp points point functions screens stories "
    "requirements features transactions entities"
)
_RATE = vocabulary("rate per ratio productivity prod pdr npdr velocity speed pace")
_IN_ADVANCE = vocabulary(
    "planned plan estimate estimated expected target due deadline budget budgeted forecast "
    "required scheduled"
)
_ROW = vocabulary("project proj task record row issue ticket case app item serial story work")
_NUMBERING = vocabulary("id key no nr num number index idx code name unnamed recordnumber")
_EFFORT = vocabulary("effort efforts aufwand spent timespent logged worklog overrun mre")
_MULTIPLIER = vocabulary("factor multiplier multipliers adjustment")
_SUBTASK_SUM = "\N{GREEK SMALL LETTER SIGMA}"
_AFTERWARDS = vocabulary(
    "duration elapsed cost costs status statuscode resolution remaining defects bugs cycletime "
    "leadtime workratio"
)
_QUALIFIERS = UNIT_WORDS | vocabulary(
    "actual real total final project task issue calendar in time code category usd eur gbp work "
    "estimate found years"
)


def names_size(name: Any) -> bool:
    words = set(name_words(name))
    return bool(words & _SIZE) and not words & (_RATE | _EFFORT)


def names_rate(name: Any) -> bool:
    return not _RATE.isdisjoint(name_words(name))


def names_plan(name: Any) -> bool:
    """Whether it is something decided before the work."""
    return not _IN_ADVANCE.isdisjoint(name_words(name))


def names_rows(name: Any) -> bool:
    """Whether it would be an id, if its values never repeat."""
    words = [word for word in name_words(name) if not word.isdecimal()]
    return (bool(words) and set(words) <= _ROW | _NUMBERING) or names_code(name)


def names_code(name: Any) -> bool:
    """Whether its numbers are labels, as in "client id"."""
    return name_words(name)[-1:] in (("id",), ("key",)) or name_key(name) == "clientcode"


def reason_in_name(name: Any) -> str | None:
    """Why a column of this name cannot be known in advance, or None."""
    words = set(name_words(name))
    if _SUBTASK_SUM in words or name_key(name).startswith("aggregatetime"):
        return "it adds up the time of sub-tasks"
    if "remaining" in words and names_plan(name):
        return OUTCOME
    if words & _EFFORT and not words & _MULTIPLIER and not names_plan(name):
        return FROM_EFFORT
    if "actual" in words and words & UNIT_WORDS and not names_size(name):
        return FROM_EFFORT
    plain = words & _AFTERWARDS and words <= _AFTERWARDS | _QUALIFIERS and not names_plan(name)
    return OUTCOME if plain or name_key(name) in _AFTERWARDS else None
