import subprocess
from pathlib import Path

from node_batches import ENGINE

PAGE = Path(__file__).parents[2] / "docs" / "operators.md"


def test_the_page_is_current():
    printed = subprocess.run([ENGINE, "operators"], capture_output=True, text=True, check=True)
    assert PAGE.read_text() == printed.stdout, "run `onnxwhy operators > docs/operators.md`"
