// The nodes around the selected one, from left to right, and what is known about it.

const BOX = { width: 158, height: 50, gapX: 46, gapY: 16, margin: 22 };
const NEIGHBOURS = { steps: 2, eachStep: 4 };

/** The nodes a few steps from `centre` in one direction, the blamed and the nearest first. */
function neighbours(nodes, centre, next) {
  const found = new Set();
  let frontier = [centre];
  for (let step = 0; step < NEIGHBOURS.steps; step++) {
    const worthShowing = (i) =>
      i !== centre && !found.has(i) && (step === 0 || nodes.all[i].op_type !== "Constant");
    const order = (i) => (nodes.blamed.has(i) ? 0 : Math.abs(i - centre));
    frontier = [...new Set(frontier.flatMap(next))].filter(worthShowing)
      .sort((a, b) => order(a) - order(b)).slice(0, NEIGHBOURS.eachStep);
    for (const index of frontier) found.add(index);
  }
  return [...found];
}

/** Boxes with a column each, such that every edge points to the right. */
function boxesAround(nodes, centre) {
  const boxes = new Map([[centre, { index: centre, column: 0 }]]);
  const columnsOf = (indices) => indices.flatMap((i) => boxes.get(i)?.column ?? []);
  for (const index of neighbours(nodes, centre, (i) => nodes.before(i)).sort((a, b) => b - a)) {
    boxes.set(index, { index, column: Math.min(0, ...columnsOf(nodes.after(index))) - 1 });
  }
  for (const index of neighbours(nodes, centre, (i) => nodes.after(i)).sort((a, b) => a - b)) {
    boxes.set(index, { index, column: Math.max(0, ...columnsOf(nodes.before(index))) + 1 });
  }
  for (const box of boxes.values()) {
    box.sources = [...new Set(nodes.before(box.index))].flatMap((i) => boxes.get(i) ?? []);
  }
  const given = [...new Set(nodes.all[centre].inputs)]
    .filter((name) => name && !nodes.producer.has(name)).slice(0, NEIGHBOURS.eachStep)
    .map((name) => ({ name, column: -1, sources: [] }));
  boxes.get(centre).sources.push(...given);
  return [...boxes.values(), ...given];
}

/** Gives each box its corner, and returns the size of the whole. */
function arrange(boxes) {
  const first = Math.min(...boxes.map((box) => box.column));
  const columns = [];
  for (const box of boxes) (columns[box.column - first] ??= []).push(box);
  const pitch = BOX.height + BOX.gapY;
  const height = Math.max(2, ...columns.flatMap((column) => column.length)) * pitch + BOX.margin;
  const pull = (box) => box.sources.reduce((sum, from) => sum + (from.y ?? 0), 0) /
    box.sources.length || height;
  columns.forEach((column, position) => {
    column.sort((a, b) => pull(a) - pull(b)).forEach((box, row) => {
      box.x = BOX.margin + position * (BOX.width + BOX.gapX);
      box.y = (height - column.length * pitch + BOX.gapY) / 2 + row * pitch;
    });
  });
  return { width: columns.length * (BOX.width + BOX.gapX) - BOX.gapX + 2 * BOX.margin, height };
}

function edge(nodes, from, to) {
  const [x1, y1] = [from.x + BOX.width, from.y + BOX.height / 2];
  const [x2, y2] = [to.x - 2, to.y + BOX.height / 2];
  // One that skips a column arches over it.
  const lift = to.column - from.column > 1 ? BOX.height : 0;
  const bend = BOX.gapX * 0.6;
  return svg("path", {
    class: `edge ${nodes.all[from.index]?.worst > 1 ? "beyond" : ""}`,
    d: `M${x1} ${y1}C${x1 + bend} ${y1 - lift} ${x2 - bend} ${y2 - lift} ${x2 - 6} ${y2}` +
      `H${x2}m-6 -4l6 4l-6 4`,
  });
}

function givenBox(box) {
  return svg("g", { class: "box given", transform: `translate(${box.x} ${box.y})` },
    svg("title", {}, box.name),
    svg("rect", { y: 11, width: BOX.width, height: BOX.height - 22, rx: 14 }),
    svg("text", { class: "name", x: 12, y: 29 }, shortened(box.name, 20)));
}

function nodeBox(nodes, box) {
  const node = nodes.all[box.index];
  const state = node.worst == null ? "" : node.worst > 1 ? "beyond" : "within";
  const marks = [nodes.blamed.has(box.index) && "blamed", box.column === 0 && "selected"];
  const error = node.worst == null ? "" : multiple(node.worst);
  const room = Math.floor(16 - 0.9 * error.length);
  const choose = () => nodes.reveal(box.index);
  const follow = (next) => () => nodes.reveal(next[0] ?? box.index);
  return svg("g", {
    class: ["box", state, ...marks].filter(Boolean).join(" "),
    transform: `translate(${box.x} ${box.y})`, tabindex: 0, role: "button", onclick: choose,
    onkeydown: keys({
      Enter: choose, " ": choose,
      ArrowLeft: follow(nodes.before(box.index)), ArrowRight: follow(nodes.after(box.index)),
    }),
  },
    svg("title", {}, node.node),
    svg("rect", { width: BOX.width, height: BOX.height, rx: 8 }),
    svg("text", { class: "operator", x: 11, y: 21 },
      node.op_type.length > room ? `${node.op_type.slice(0, room - 1)}…` : node.op_type),
    svg("text", { class: "error", x: BOX.width - 10, y: 21, "text-anchor": "end" }, error),
    svg("text", { class: "name", x: 11, y: 38 }, shortened(node.node, 20)));
}

function nodeFacts(nodes, node) {
  const code = (text) => text && html("code", {}, text);
  const distance = ({ key, heading }) => {
    const largest = number(node[`${key}_max_abs`]);
    const share = `${multiple(node[key])} rounding`;
    return [heading, node[key] != null && (largest == null ? share : `${figure(largest)} (${share})`)];
  };
  const line = node.file && `${node.file.split("/").pop()}${node.line ? `:${node.line}` : ""} `;
  return definitions([
    [node.op_type, code(node.node)],
    ["Output", code(node.tensor)],
    ...nodes.sides.map(distance),
    ["Module", code(node.module)],
    ["Source", line && [line, code(node.code?.trim())]],
  ]);
}

function graphView(nodes) {
  const drawing = html("div", { class: "drawing scrolls" });
  const facts = html("div", { class: "facts" });
  const draw = () => {
    const boxes = boxesAround(nodes, nodes.selected);
    const { width, height } = arrange(boxes);
    const style = `max-width:${width}px;min-width:${width * 0.7}px`;
    fill(drawing, svg("svg", { viewBox: `0 0 ${width} ${height}`, style },
      boxes.map((box) => box.sources.map((from) => edge(nodes, from, box))),
      boxes.sort((a, b) => a.x - b.x || a.y - b.y)
        .map((box) => (box.name ? givenBox(box) : nodeBox(nodes, box)))));
    fill(facts, nodeFacts(nodes, nodes.all[nodes.selected]));
  };
  draw();
  nodes.listeners.push(draw);
  return section("graph", "Around the selected node", "Choose a neighbour to walk along the graph.",
    html("div", { class: "card" }, drawing, facts));
}
