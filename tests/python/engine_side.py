"""Asks the Python server what the engine would, through real frames."""

import io

from onnxwhy._protocol import Channel
from onnxwhy._server import Server
from onnxwhy._values import decode_tensor, encode_tensor


def through_a_frame(message):
    buffer = io.BytesIO()
    Channel(buffer, buffer).send(message)
    buffer.seek(0)
    return Channel(buffer, buffer).receive()


class Hosted:
    def __init__(self, model=None, inputs=None, runtime=None):
        self.server = Server(model, inputs, runtime, in_caller=True)

    def ask(self, call, **members):
        answer = through_a_frame(self.server.answer(through_a_frame({"call": call, **members})))
        assert "error" not in answer, answer["error"]
        return answer

    def example(self):
        return {a["name"]: decode_tensor(a["tensor"]) for a in self.ask("example")["arguments"]}

    def arguments(self, *tensors, **named):
        if named:
            return [
                {"name": name, "by_name": True, "tensor": encode_tensor(tensor)}
                for name, tensor in named.items()
            ]
        given = self.ask("example")["arguments"]
        tensors = tensors or [decode_tensor(argument["tensor"]) for argument in given]
        return [{**a, "tensor": encode_tensor(t)} for a, t in zip(given, tensors, strict=True)]

    def run(self, arguments=None, **settings):
        return Run(self.ask("run_source", arguments=arguments or self.arguments(), **settings))


class Run:
    def __init__(self, answer):
        self.answer = answer
        self.raised = answer.get("raised")
        self.names = [output["name"] for output in answer.get("outputs", [])]
        self.changed = {change["name"]: change for change in answer.get("changed", [])}
        self.trace = answer.get("trace")

    @property
    def outputs(self):
        assert not self.raised, self.raised
        return [decode_tensor(output["tensor"]) for output in self.answer["outputs"]]

    def tensor(self, index):
        value = self.trace["values"][index]
        snapshot = self.trace["snapshots"][value["snapshot"]]
        return decode_tensor(snapshot["tensor"]).reshape(value["shape"])

    def site(self, item):
        return self.trace["sites"][item["site"]]

    def code(self, item):
        return self.site(item)["code"].strip()

    def steps(self, text):
        """Those whose operator contains `text`, or whose kind it is."""
        return [s for s in self.trace["steps"] if text in s.get("op", "") or text == s["kind"]]

    def feeding(self, index):
        """The steps that a value depends on."""
        needed, found = {index}, []
        for step in reversed(self.trace["steps"]):
            if needed & set(step["outputs"]):
                needed |= set(step["inputs"])
                found.append(step)
        return found[::-1]
