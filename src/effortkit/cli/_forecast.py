"""effortkit forecast"""

from typing import Any

import click

from ._auditing import budget_option, wrapped
from ._options import LogSource, format_option, log_options, seed_option
from ._output import describe_log, emit, note


def _estimates(ctx: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list of numbers such as 8,4,2.5") from None


@click.command("forecast")
@log_options
@click.argument("backlog_file", metavar="[BACKLOG]", required=False)
@click.option("--new", metavar="8,4,2.5", callback=_estimates, help="Forecast these estimates.")
@click.option("--by", metavar="COL", help="Split by this column, or by project.")
@click.option(
    "--meaning",
    metavar="COL|WORD",
    help="The column that says what each estimate was meant as; or, where the file has one named "
    "so, what the new estimates are meant as.",
)
@budget_option
@seed_option
@format_option
def command(
    source: LogSource,
    backlog_file: str | None,
    new: list[float] | None,
    by: str | None,
    meaning: str | None,
    budget: float | None,
    seed: int,
    output_format: str,
) -> None:
    """Give P50, P80 and P90 of the tasks to come, and of their total.

    The finished rows of FILE are the track record. The tasks to come are its open rows, less the
    time already logged; or those in BACKLOG; or --new. With none, it gives multipliers for 1, 20
    and 100 typical tasks. With --by, each group is forecast from its own record.
    """
    from ..auditing import Backlog, forecast_log

    if backlog_file is not None and new is not None:
        raise ValueError("give either a BACKLOG file or --new, not both")
    log = source.load(points=True)
    units: dict[str, Any] = {
        "units": dict(source.units),
        "hours_per_day": source.reader.hours_per_day,
    }
    backlog = None if new is None else Backlog.of(new, log, **units)
    if backlog_file is not None:
        backlog = Backlog.from_table(source.reader.read(backlog_file), log, **units)
    result = forecast_log(log, backlog, by=by, meaning=meaning, budget=budget, rng=seed)
    tables = wrapped(result.tables(), output_format)
    if output_format in ("csv", "latex"):
        tables = [result.table()]
        note("\n".join(result.sentences))
    document = describe_log(log) | {"estimate": log.estimate_columns[0], "order": log.order_column}
    emit(output_format, tables, document | result.to_dict() if output_format == "json" else {})
