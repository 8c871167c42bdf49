"""Third parties' files, where they are at hand."""

import numpy as np
import pandas as pd
import pytest

from effortkit.tables import estimate_log, find_effort, read_table


@pytest.mark.parametrize(
    ("name", "rows", "effort"),
    [
        ("albrecht.arff", 24, "Effort"),
        ("china.arff", 499, "Effort"),
        ("china3AttSelectedAFPTest.arff", 167, "Effort"),
        ("COCOMO-81.csv", 63, "actual"),
        ("cocomonasa_v1.arff", 60, "ACT_EFFORT"),
        ("Desharnais.csv", 81, "Effort"),
        ("kitchenham.arff", 145, "Actual.effort"),
        ("maxwell.arff", 62, "Effort"),
        ("nasa93.arff", 93, "act_effort"),
        ("Telecom1.csv", 18, "effort"),
    ],
)
def test_each_is_read_and_its_effort_found(public_data, name, rows, effort):
    table = read_table(public_data(f"public/{name}"))
    assert (len(table), find_effort(table), table.attrs["problems"]) == (rows, effort, {})


def test_decimal_commas_agree_with_pandas_told_about_them(public_data):
    path = public_data("public/UCP_Dataset.csv")
    expected = pd.read_csv(path, sep=";", decimal=",").select_dtypes("number")
    pd.testing.assert_frame_equal(read_table(path)[expected.columns], expected)


def test_the_workbook_equals_its_csv_twin(public_data):
    book, text = (
        read_table(public_data(f"awkward/DataSetMaxwellDevelopment.{kind}"))
        for kind in ("xls", "csv")
    )
    # The two files themselves differ in the first letter of two headers.
    pd.testing.assert_frame_equal(book.set_axis(text.columns, axis=1), text)


def test_the_jira_export(public_data):
    log = estimate_log(read_table(public_data("awkward/jira-export.csv")))
    assert (log.rows_used, log.unit, log.actual[0]) == (699, "hours", 600 / 3600)
    assert log.actual[log.unestimated].sum() / np.nansum(log.actual) == pytest.approx(
        0.19, abs=0.01
    )


def test_the_task_log(public_data):
    log = estimate_log(read_table(public_data("public/sip-tasks.csv")))
    assert np.isnat(log.completed).sum() == 2070
    assert log.skipped == {"cancelled": 166, "still open": 1923}


def test_jira_leaves_hours_remaining_on_finished_work(public_data):
    table = read_table(public_data("awkward/jira-export.csv"))
    assert estimate_log(table.drop(columns=["Status", "Resolved"])).rows_used == 699
