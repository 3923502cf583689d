"""Writes the valid inputs that each fuzz target starts from."""

import base64
import io
import json
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import safetensors.numpy
import torch
from onnx import helper, numpy_helper

import onnxwhy

ONNX_TESTS = Path(onnx.__path__[0]) / "backend" / "test" / "data"
# They build the operators that ONNX's own tests lack: ONNX Runtime's and most of ai.onnx.ml.
OPERATOR_TESTS = ["test_runtime_operators.py", "test_ml_operators.py"]
CASES_PER_OPERATOR = 16
# As data_file_fuzzer.cpp numbers them.
EXTENSIONS = ["", ".bin", ".json", ".pb", ".safetensors"]
FRAME_HEAD = struct.Struct("<4sIII")


def written(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def torch_bytes(value, **options):
    return written(lambda file: torch.save(value, file, **options))


def data_files():
    x = np.arange(6, dtype=np.float32).reshape(3, 2) / 4
    arrays = [x, x.T, x.astype(">f8"), x > 0.5, x.astype("u2"), x + 1j, np.float16(1), x[:0]]
    arrays += [np.array(["a", "ü€"]), np.array([b"ab", b""]), np.zeros(2, "i4,f4")]
    for array in arrays:
        yield "", written(np.save, array)
    for save in (np.savez, np.savez_compressed):
        yield "", written(save, x, mask=x > 0)
    named = {"x": x, "ids": np.int64([[1, 2]])}
    yield ".safetensors", safetensors.numpy.save(named, {"format": "pt"})

    t = torch.from_numpy(x)
    nested = {"x": t, 3: [t.T, (t[1:].bfloat16(), 1.5, None)], "w": torch.nn.Parameter(t + 1)}
    for value in (t[1], nested, t[0].expand(4, 2), t.to(torch.float8_e5m2), t.to(torch.uint16)):
        for protocol in (2, 4):
            yield "", torch_bytes(value, pickle_protocol=protocol)
    for value in (t, torch.nn.BatchNorm1d(2).state_dict(), nested):
        yield "", torch_bytes(value, _use_new_zipfile_serialization=False)

    yield ".pb", numpy_helper.from_array(x, "x").SerializeToString()
    for name in ("FLOAT16", "INT4", "UINT64", "DOUBLE", "BOOL"):
        tensor = helper.make_tensor("x", getattr(onnx.TensorProto, name), [3], [1, 0, 1])
        yield ".pb", tensor.SerializeToString()
    yield ".bin", x.tobytes()

    def encoded(kind, key, data):
        return {"polygraphy_class": kind, key: base64.b64encode(data).decode()}

    array = encoded("ndarray", "array", written(np.save, x))
    outputs = {"y": {"polygraphy_class": "LazyArray", "values": array}}
    for document in (
        x.tolist(),
        {"x": {"data": [1, 2, 3, 4], "shape": [2, 2], "dtype": "int8"}, "s": {"t": ["a", "b"]}},
        [{"x": array, "t": encoded("Tensor", "tensor", torch_bytes(t))}],
        {"lst": [["runner", [{"outputs": outputs}]]], "polygraphy_class": "RunResults"},
    ):
        yield ".json", json.dumps(document).encode()

    for text in (
        '{"x": [NaN, -Infinity, true, 1e400]}',
        str(x),
        "tensor([[1., 2.], [3., inf]], dtype=torch.float16)",
        "# shape 2 2\n1.5\n-2e-3\nnan\n0x1p3\n",
        'index,a,b\r\n0,"1,5",2\r\n1,3,4\r\n',
        "a;b\n1,5;1.234,5\n3;4\n",
        "1,5\t2,5\n3\t4\n",
        "| 1 | 2f |\n| 3 | 1.#INF |\n",
    ):
        yield "", text.encode()
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32"):
        yield ".bin", "1, 2\n3, 4\n".encode(encoding)


class Traced(torch.nn.Module):
    """Has every kind of thing that a trace holds."""

    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(2))
        self.drop = torch.nn.Dropout()

    def forward(self, x, shift=2):
        y = self.drop(x * self.weight) + shift
        y[0].add_(1)
        return y.T if y.sum() > 0 else y


def recordings(folder):
    x = np.arange(4, dtype=np.float32).reshape(2, 2)
    graphs = {
        "g (float[2, 2] x) => (float[2, 2] y) { t = Relu(x) y = Transpose(t) }": Traced(),
        """g (float[2, 2] x) => (seq(float[]) s, string[2, 2] t) {
          s = SequenceConstruct(x, x)
          t = Cast<to = 8>(x)
        }""": None,
    }
    for graph, model in graphs.items():
        header = '<ir_version: 8, opset_import: ["": 18]>'
        onnx.save(onnx.parser.parse_model(header + graph), folder / "recorded.onnx")
        inputs = (torch.from_numpy(x),) if model else {"x": x}
        options = {"output": folder / "seed.rec", "model": model, "all_layers": True}
        yield onnxwhy.record(folder / "recorded.onnx", inputs, **options).read_bytes()


def frames(recording):
    """The answers of the workers, which a recording holds in nearly the same form."""
    frame = recording[12:-16]
    magic, version, text_size, blob_count = FRAME_HEAD.unpack_from(frame)
    start = FRAME_HEAD.size + 8 * blob_count
    body = json.loads(frame[start : start + text_size])
    answers = [{"status": "ok", "outputs": [y["value"] for y in body["runtime"]["outputs"]]}]
    answers.append({"status": "ok", "outputs": [{"map": [body["inputs"][0]["value"]] * 2}]})
    if source := body.get("source"):
        answers += [source.pop("run"), source.pop("eval_run"), source]
        answers[2]["trace"]["snapshots"].append({"key": "sent before"})
    for answer in answers:
        text = json.dumps(answer).encode()
        head = FRAME_HEAD.pack(magic, version, len(text), blob_count)
        yield head + frame[FRAME_HEAD.size : start] + text + frame[start + text_size :]


def as_weight(name, array):
    """With its elements in raw_data, where the mutator looks for them."""
    return numpy_helper.from_array(np.asarray(array), name)


def onnx_tests():
    for path in sorted(ONNX_TESTS.glob("*/*/model.onnx")):
        if "expanded" in path.parent.name:  # slow, and made of operators that have their own tests
            continue
        model = onnx.load(path)
        graph = model.graph
        weights = {weight.name for weight in graph.initializer}
        for i, value in enumerate([each for each in graph.input if each.name not in weights]):
            data = (path.parent / "test_data_set_0" / f"input_{i}.pb").read_bytes()
            if value.type.HasField("tensor_type"):
                array = numpy_helper.to_array(onnx.TensorProto.FromString(data))
                graph.initializer.append(as_weight(value.name, array))
                graph.input.remove(value)
        yield with_default_attributes(model)


def with_default_attributes(model):
    """An attribute must be there to be changed."""
    opsets = {opset.domain: opset.version for opset in model.opset_import}
    for node in model.graph.node:
        if onnx.defs.has(node.op_type, opsets[node.domain], node.domain):
            schema = onnx.defs.get_schema(node.op_type, opsets[node.domain], node.domain)
            given = {attribute.name for attribute in node.attribute}
            for name, attribute in sorted(schema.attributes.items()):
                if name not in given and attribute.default_value.type:
                    node.attribute.append(attribute.default_value)
    return model


def own_tests(folder):
    """Each node of the tests' models whose inputs are all known, as a model of its own."""
    tests = [Path(__file__).parent.parent / "python" / name for name in OPERATOR_TESTS]
    pytest = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", f"--basetemp={folder}"]
    subprocess.run([*pytest, *tests], check=True)
    taken = Counter()
    for path in sorted(folder.glob("*[0-9]/model.onnx")):
        model = onnx.load(path)
        known = {
            name: as_weight(name, x) for name, x in np.load(path.parent / "inputs.npz").items()
        }
        known |= {weight.name: weight for weight in model.graph.initializer}
        for node in model.graph.node:
            names = [name for name in dict.fromkeys(node.input) if name]
            if taken[node.op_type] < CASES_PER_OPERATOR and all(name in known for name in names):
                taken[node.op_type] += 1
                outputs = [helper.make_empty_tensor_value_info(y) for y in node.output if y]
                graph = helper.make_graph([node], "g", [], outputs, [known[x] for x in names])
                yield helper.make_model(graph, opset_imports=model.opset_import)


def unusual_model():
    """The parts of the format that no operator's test uses."""
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21, "local": 1, "ai.onnx.ml": 3]>
        g (float[n, 2] x, int64[n] ids) => (float[] y, float[] z, float[] v) {
          t = local.twice<slope = 0.5>(x)
          y = Gather(t, ids)
          z = Add(sparse, x)
          maps = ai.onnx.ml.ZipMap<classlabels_int64s = [4, 7]>(x)
          zero = Constant<value_int = 0>()
          first = SequenceAt(maps, zero)
          v = ai.onnx.ml.DictVectorizer<int64_vocabulary = [7, 1]>(first)
        }
        <domain: "local", opset_import: ["": 21]>
        twice <slope> (a) => (c) {
          b = LeakyRelu<alpha: float = @slope>(a)
          c = Add(b, b)
        }""")
    values, indices = as_weight("sparse", np.float32([3])), as_weight("", np.int64([[0, 1]]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [1, 2]))
    yield model
    external = model.graph.initializer.add(name="e", data_type=1, data_location="EXTERNAL")
    for key, value in {"location": "absent", "offset": "4", "length": "4"}.items():
        external.external_data.add(key=key, value=value)
    yield model


def write_seeds(root):
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        recorded = list(recordings(Path(scratch)))
        models = onnx_tests(), own_tests(Path(scratch) / "tests"), unusual_model()
        seeds = {
            "data_file": [bytes([EXTENSIONS.index(kind)]) + data for kind, data in data_files()],
            "recording": recorded,
            "frame": [frame for recording in recorded for frame in frames(recording)],
            "graph": [model.SerializeToString() for group in models for model in group],
        }
    for target, inputs in seeds.items():
        (root / target).mkdir(parents=True)
        for number, data in enumerate(inputs):
            (root / target / f"{number:04}").write_bytes(data)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
