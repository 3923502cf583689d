import shlex
import shutil
import subprocess

import pytest
from cli import onnxwhy_command


def offered_in_bash(line):
    words = line.split(" ")
    script = f"""{onnxwhy_command("completion", "bash").stdout}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        read -r -a registered <<< "$(complete -p onnxwhy)"
        "${{registered[-2]}}"
        echo "${{COMPREPLY[@]}}" """
    result = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert result.stderr == ""
    return sorted(result.stdout.split())


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("onnxwhy ins", ["inspect"]),
        ("onnxwhy work", []),  # a hidden command
        ("onnxwhy check m.onnx --data", ["--dataset"]),
        ("onnxwhy check m.onnx --call", []),  # a hidden flag
        ("onnxwhy check m.onnx --inputs ", []),  # left to the shell, which offers paths
        ("onnxwhy inspect --j", ["--json"]),
        ("onnxwhy explain baked-", ["baked-branch", "baked-shape", "baked-value"]),
        ("onnxwhy completion ", ["bash", "fish", "zsh"]),
    ],
)
def test_bash_completes(line, offered):
    assert offered_in_bash(line) == offered


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_other_scripts_have_the_flags_and_parse(shell):
    script = onnxwhy_command("completion", shell).stdout
    assert {"zsh": "*--dataset[", "fish": " -l dataset -r"}[shell] in script
    if shutil.which(shell):
        subprocess.run([shell, "-n"], input=script, text=True, check=True)


def test_an_unknown_shell_is_refused():
    result = onnxwhy_command("completion", "csh")
    assert (result.returncode, result.stdout) == (2, "")


def test_every_command_shows_examples_of_itself():
    commands = offered_in_bash("onnxwhy ")
    assert "check" in commands
    for command in commands:
        examples = onnxwhy_command(command, "--help").stdout.partition("Examples:")[2]
        assert f"onnxwhy {command}" in examples
