import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def demo(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The directory of `isodelta demo`: counted samples, their results and their truth."""
    directory = tmp_path_factory.mktemp("demo")
    subprocess.run(["isodelta", "demo", "--output", directory, "--quiet"], check=True)
    return directory
