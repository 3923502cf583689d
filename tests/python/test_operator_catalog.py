from pathlib import Path

from cli import onnxwhy_command

PAGE = Path(__file__).parents[2] / "docs" / "operators.md"


def test_the_page_is_current():
    printed = onnxwhy_command("operators")
    assert PAGE.read_text() == printed.stdout, "run `onnxwhy operators > docs/operators.md`"
