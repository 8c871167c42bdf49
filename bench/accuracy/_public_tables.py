"""The public tables of projects, with the drivers that `effortkit evaluate` would use."""

import sys

import effortkit as ek
from effortkit.validation import select_drivers

from ..harness import THIRD_PARTY_DATA

# The goal for accuracy is set on the first set. Both informed AutoEstimator's design.
DESIGN = {
    "albrecht": "public/albrecht.arff",
    "china": "public/china.arff",
    "cocomo81": "public/COCOMO-81.csv",
    "desharnais": "public/Desharnais.csv",
    "kitchenham": "public/kitchenham.arff",
    "maxwell": "public/maxwell.arff",
    "nasa93": "public/nasa93.arff",
}
CHECK = {
    "cocomonasa": "public/cocomonasa_v1.arff",
    "maxwell-eu": "awkward/DataSetMaxwellDevelopment.csv",
    "mobile38": None,
    "telecom1": "public/Telecom1.csv",
    "ucp": "public/UCP_Dataset.csv",
}


def load(files):
    """{name: (X, y)}. Kitchenham has its function points only, as in most studies."""
    if not THIRD_PARTY_DATA.exists():
        sys.exit("Skipped: the third-party tables are not in ../shared/data.")
    tables = {}
    for name, file in files.items():
        table = ek.datasets.mobile38() if file is None else ek.read_table(THIRD_PARTY_DATA / file)
        chosen = select_drivers(table)
        X = chosen.X[["Adjusted.function.points"]] if name == "kitchenham" else chosen.X
        tables[name] = X, chosen.y
    return tables
