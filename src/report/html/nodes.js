// The graph's nodes, and which of them is selected. The chart, the graph and the table share it.

/** Errors are multiples of what rounding explains. NaN is as wrong as can be. */
function errorOf(layer, side) {
  const error = number(layer[`${side}_error`]);
  return Number.isNaN(error) ? Infinity : error;
}

function multiple(error) {
  return error == null ? "–" : Number.isFinite(error) ? `${figure(error)}×` : "inf";
}

class Nodes {
  constructor(report) {
    this.producer = new Map();
    this.consumers = new Map();
    this.named = new Map();
    this.listeners = [];
    this.all = report.layers.map((layer, index) => this.add(layer, index));
    this.sides = [
      { key: "source", heading: report.source_heading },
      { key: "runtime", heading: report.runtime_heading },
    ].filter(({ key }) => this.all.some((node) => node[key] != null));

    const blamed = report.findings.flatMap((finding) => finding.nodes);
    this.blamed = new Set(blamed.map((name) => this.find(name)).filter((i) => i !== undefined));
    this.selected = [...this.blamed][0] ?? this.mostTelling();
  }

  add(layer, index) {
    if (!this.named.has(layer.node)) this.named.set(layer.node, index);
    for (const name of layer.outputs) if (name) this.producer.set(name, index);
    for (const name of layer.inputs) {
      if (!this.consumers.has(name)) this.consumers.set(name, []);
      if (name) this.consumers.get(name).push(index);
    }
    const source = errorOf(layer, "source");
    const runtime = errorOf(layer, "runtime");
    const worst = source == null && runtime == null ? null : Math.max(source, runtime);
    const tensor = layer.type ? `${layer.type}[${layer.shape.join(", ")}]` : "";
    return { ...layer, index, source, runtime, worst, tensor };
  }

  /** The first node beyond rounding, or else the one nearest to it. */
  mostTelling() {
    const first = this.all.find((node) => node.worst > 1);
    return (first ?? this.all.reduce((a, b) => (b.worst > a.worst ? b : a), this.all[0]))?.index;
  }

  /** The node of that name, or the one that writes that tensor, or the first that reads it. */
  find(name) {
    return this.named.get(name) ?? this.producer.get(name) ?? this.consumers.get(name)?.[0];
  }

  before(index) {
    return this.all[index].inputs.flatMap((name) => this.producer.get(name) ?? []);
  }

  after(index) {
    return this.all[index].outputs.flatMap((name) => this.consumers.get(name) ?? []);
  }

  select(index) {
    this.selected = clamp(index, 0, this.all.length - 1);
    for (const listener of this.listeners) listener();
  }

  reveal(index) {
    this.select(index);
    document.querySelector("#graph .selected").focus();
  }
}
