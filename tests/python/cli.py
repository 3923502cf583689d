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
