import json

import pytest
from click.testing import CliRunner

from effortkit.cli import main


class Run:
    """Runs the command line in this process."""

    def __call__(self, *arguments, input=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)

    def json(self, *arguments, input=None):
        result = self(*arguments, "--format", "json", input=input)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout, parse_constant=pytest.fail)


@pytest.fixture
def run():
    return Run()
