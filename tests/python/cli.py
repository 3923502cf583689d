"""Runs the engine as a user's shell would, on graphs in ONNX's text syntax."""

import subprocess

import numpy as np
import onnx
import onnx.parser

from onnxwhy._engine import engine_environment, engine_path


def onnxwhy_command(*arguments, **options):
    command = [engine_path(), *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=engine_environment(), timeout=300, **options
    )


def parse_graph(text, opsets='"": 18', **weights):
    model = onnx.parser.parse_model(f"<ir_version: 9, opset_import: [{opsets}]>\n{text}")
    for name, value in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    return model


def save_graph(path, text, **options):
    onnx.save(parse_graph(text, **options), path)
    return path


def capped_command(*arguments, limit=f"-v {2 << 20}", **options):
    """Under a shell's `ulimit`: by default with 2 GiB of address space."""
    command = ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", engine_path(), *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run(command, text=True, env=engine_environment(), timeout=60, **options)


def refusal_of(*arguments, **options):
    """The one message of a command that must end as bad usage."""
    done = capped_command(*arguments, **options)
    assert (done.returncode, done.stdout or "", done.stderr.count("\n")) == (2, "", 1), done
    return done.stderr
