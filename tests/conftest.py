from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """A folder of third-party sample files beside the checkout. Tests that need it skip without it."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no third-party samples beside the checkout")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run `dynact4d ARGS` in this process and check its exit code. Returns click's result."""
    from dynact4d.cli.main import main

    def run(*args, code=0):
        result = CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture(scope="session")
def toy_dataset(tmp_path_factory):
    """The folder of `scenes.write_toy_dataset`. Copy it before changing it."""
    from scenes import write_toy_dataset

    return write_toy_dataset(tmp_path_factory.mktemp("toy"))
