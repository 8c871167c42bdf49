"""effortkit report"""

import os
from typing import Any

import click

from ._auditing import audit_options, budget_option, load_audited
from ._options import LogSource, log_options
from ._output import note


@click.command("report")
@log_options
@click.option(
    "-o",
    "--output",
    default="report.html",
    show_default=True,
    metavar="PAGE",
    help="Where to write the page; - is standard output.",
)
@audit_options
@budget_option
def command(source: LogSource, output: str, seed: int, **options: Any) -> None:
    """Write the audit and the forecast as one HTML page, with charts."""
    from ..report import render_report, write_report

    paths = (source.file or "-", output)
    if "-" not in paths and all(map(os.path.exists, paths)) and os.path.samefile(*paths):
        raise ValueError(f"the report would overwrite {output}, which it is made from")
    log = load_audited(source)
    if output == "-":
        click.echo(render_report(log, rng=seed, **options).encode())
    else:
        write_report(log, output, rng=seed, **options)
        note(f"Wrote {output}.")
