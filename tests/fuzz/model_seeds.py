"""The models that the graph target starts from. Their inputs are initializers, to be mutated."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import helper, numpy_helper

ONNX_TESTS = Path(onnx.__path__[0]) / "backend" / "test" / "data"
# They build what ONNX's own tests lack, such as ONNX Runtime's operators and most of ai.onnx.ml.
OPERATOR_TESTS = [
    "test_runtime_operators.py",
    "test_ml_operators.py",
    "test_nn_against_onnxruntime.py",
]
CASES_PER_OPERATOR = 16
ZIPPED = "maps = ai.onnx.ml.ZipMap<classlabels_int64s = [4, 7]>(x) map = SequenceAt(maps, zero)"
# Nodes that no test above has.
RARE_NODES = [
    "y = GlobalLpPool<p = 3>(image)",
    "y = MaxRoiPool<pooled_shape = [2, 2]>(image, regions)",
    "y = Multinomial<sample_size = 3, seed = 1.0>(x)",
    "y = RandomNormal<shape = [2, 3], seed = 1.0>()",
    "y = RandomUniform<shape = [2, 3]>()",
    "y = RandomNormalLike<dtype = 11>(x)",
    "y = RandomUniformLike(x)",
    "o = Optional(x) y = OptionalGetElement(o)",
    "y = Optional<type: type_proto = float[2]>()",
    "s = SplitToSequence(image) t = SequenceErase(s) y = ConcatFromSequence<axis = 0>(t)",
    'y = RNN<activations = ["Affine"], activation_alpha = [0.5], clip = 1.0>(cube, cube, cube)',
    "y = ai.onnx.ml.LinearRegressor<coefficients = [1.0, 2.0], intercepts = [0.5]>(x)",
    f"{ZIPPED} y = ai.onnx.ml.DictVectorizer<int64_vocabulary = [7, 1]>(map)",
    f'{ZIPPED} y = ai.onnx.ml.CastMap<map_form = "SPARSE", max_map = 9>(map)',
]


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


def rare_nodes():
    arrays = {
        "x": np.float32([[1, 2], [3, -4]]),
        "cube": np.ones((1, 2, 2), np.float32),
        "image": np.arange(32, dtype=np.float32).reshape(1, 2, 4, 4),
        "regions": np.float32([[0, 0, 1, 3, 2]]),
        "zero": np.int64(0),
    }
    for text in RARE_NODES:
        header = '<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]>'
        model = onnx.parser.parse_model(f"{header} g () => (y) {{ {text} }}")
        used = {name for node in model.graph.node for name in node.input}
        model.graph.initializer.extend(as_weight(x, arrays[x]) for x in arrays if x in used)
        yield with_default_attributes(model)


def unusual_models():
    """The parts of the format that no operator's test uses."""
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21, "local": 1]>
        g (float[n, 2] x, int64[n] ids) => (float[] y, float[] z) {
          t = local.twice<slope = 0.5>(x)
          y = Gather(t, ids)
          z = Add(sparse, x)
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


def models(folder):
    for group in (onnx_tests(), own_tests(folder), rare_nodes(), unusual_models()):
        yield from (model.SerializeToString() for model in group)
