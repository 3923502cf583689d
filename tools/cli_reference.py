"""Rewrites the commands' sections of docs/cli.md from their --help."""

import re
import subprocess
from pathlib import Path

from onnxwhy._engine import engine_environment, engine_path

PAGE = Path(__file__).parent.parent / "docs" / "cli.md"


def help_of(*command: str) -> str:
    arguments = [engine_path(), *command, "--help"]
    text = subprocess.check_output(arguments, env=engine_environment(), text=True)
    return "\n".join(line.rstrip() for line in text.splitlines())


def section(command: str, seen: dict[str, str]) -> str:
    """`seen` has the command that showed each group of flags first."""
    summary, *blocks = re.split(r"\n{2,}", help_of(command).strip())
    own: list[str] = []
    shared: dict[str, list[str]] = {}
    for block in blocks:
        heading = block.partition(":")[0]
        first = seen.setdefault(block, command)
        if first == command or heading in ("Arguments", "Options"):
            own.append(block)
        else:
            shared.setdefault(first, []).append(heading)
    also = "".join(
        f"\nAs for [`{first}`](#{first}): {', '.join(headings)}.\n"
        for first, headings in shared.items()
    )
    return f"\n## {command}\n\n{summary}.\n\n```text\n" + "\n\n".join(own) + f"\n```\n{also}"


def page() -> str:
    listing = help_of().partition("Commands:")[2].partition("\n\n")[0]
    seen: dict[str, str] = {}
    sections = [section(command, seen) for command in re.findall(r"^  (\w+)", listing, re.M)]
    return PAGE.read_text().partition("\n## ")[0] + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page())
