"""Times the float64 reference against PyTorch in float64, on the same threads.

Each figure is the fastest of several runs, with the model already loaded. The two take turns, so
that both meet the same neighbours on a shared machine. onnx.reference, which computes in the file's
float32, runs once. Exits 1 if the reference is slower than PyTorch.
"""

import argparse
import subprocess
import sys

import _models
import torch
from _measure import best_time, engine
from onnx.reference import ReferenceEvaluator

TARGET_RATIO = 1.0


def reference_time(case: _models.Exported, options: argparse.Namespace) -> float:
    command = [engine(), "time", case.onnx_path, "--inputs", case.inputs_path]
    command += ["--runs", str(options.runs), "--threads", str(options.threads)]
    words = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    return float(words[words.index(options.clock) + 1])


def pytorch_time(case: _models.Exported, options: argparse.Namespace) -> float:
    model = case.model.double()
    inputs = [x.double() if x.is_floating_point() else x for x in case.inputs]
    with torch.inference_mode():
        return best_time(lambda: model(*inputs), options.runs, options.clock)


def onnx_reference_time(case: _models.Exported, options: argparse.Namespace) -> str:
    if options.no_onnx_reference:
        return "not run"
    try:
        evaluator = ReferenceEvaluator(str(case.onnx_path))
        feeds = {"x": case.inputs[0].numpy()}
        return f"{best_time(lambda: evaluator.run(None, feeds), 1, options.clock):.3f} s"
    except Exception as error:
        return f"fails ({type(error).__name__})"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    _models.add_names_argument(parser)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--runs", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine"
    )
    parser.add_argument("--no-onnx-reference", action="store_true")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    torch.set_num_threads(options.threads)
    runs = options.runs * options.rounds
    print(f"threads: {options.threads}; {options.clock} time, fastest of {runs} runs\n")
    print("| model | onnxwhy | PyTorch float64 | ratio | onnx.reference |\n|---|---|---|---|---|")
    ratios = []
    for name in options.models:
        case = _models.exported(name)
        rounds = [
            (reference_time(case, options), pytorch_time(case, options))
            for _ in range(options.rounds)
        ]
        ours, theirs = map(min, zip(*rounds, strict=True))
        ratios.append(ours / theirs)
        peer = onnx_reference_time(case, options)
        print(f"| {name} | {ours:.3f} s | {theirs:.3f} s | {ratios[-1]:.2f} | {peer} |", flush=True)
    return int(max(ratios) > TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
