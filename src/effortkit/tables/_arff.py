"""Weka's ARFF format as columns of text."""

import re

import numpy as np

from ._cells import TextTable, as_cells
from ._layout import unique_names

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|,|[^,%\s](?:[^,%\t]*[^,%\s])?")
_SPECIAL = re.compile(r"""['"%\t{]""")


def is_arff(data: bytes) -> bool:
    return bool(re.match(rb"(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s", data, re.IGNORECASE))


def read_arff(data: bytes) -> TextTable:
    """The table in UTF-8 text. Categories that are written as numbers are read as numbers."""
    names: list[str] = []
    kinds: list[str] = []
    cells: list[str | None] = []
    lines: list[int] = []
    data_line = 0
    for number, raw in enumerate(data.splitlines(), 1):
        line = raw.decode().strip()
        if not line or line[0] == "%":
            continue
        if line[:5].lower() == "@data":
            if data_line:
                raise ValueError(
                    f"it has two @data blocks, on lines {data_line} and {number}. "
                    "Save each table in a file of its own"
                )
            data_line = number
        elif data_line and line[0] != "@":
            cells += _split(line, len(names), number)
            lines.append(number)
        elif not data_line and (attribute := _ATTRIBUTE.match(line)):
            names.append(_unquote(attribute[1]))
            kinds.append(attribute[2].lower())
    if not (names and data_line):
        raise ValueError("an ARFF file needs @attribute lines and then a @data line")
    if any(kind.startswith("relational") for kind in kinds):
        raise ValueError("relational ARFF attributes cannot be read as one table")

    width = len(names)
    return TextTable(
        unique_names(names),
        [as_cells(cells[i::width]) for i in range(width)],
        np.array(lines, dtype=np.int64),
        marks=dict.fromkeys(range(width), "."),
        texts={i for i, kind in enumerate(kinds) if kind.startswith("string")},
    )


def _split(line: str, width: int, number: int) -> list[str | None]:
    if line[0] == "{":
        raise ValueError(f"line {number} is a sparse row. Save the file as dense ARFF or as CSV")
    if _SPECIAL.search(line):
        tokens = [token for token in _TOKEN.findall(line) if token[0] not in ",%"]
    else:
        tokens = [token.strip() for token in line.removesuffix(",").split(",")]
    if len(tokens) == 1 < width:
        tokens = tokens[0].split()
    if len(tokens) != width:
        raise ValueError(f"line {number} has {len(tokens)} values, for {width} attributes")
    return [None if token in ("?", "") else _unquote(token) for token in tokens]


def _unquote(token: str) -> str:
    is_quoted = len(token) > 1 and token[0] == token[-1] and token[0] in "'\""
    return re.sub(r"""\\(['"\\%])""", r"\1", token[1:-1]) if is_quoted else token
