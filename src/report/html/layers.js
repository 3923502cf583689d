// The table of all nodes. Only the rows in sight exist, so its length costs nothing.

const ROW_HEIGHT = 30;
const ROWS_IN_SIGHT = 13;

function layerColumns(nodes) {
  const text = (heading, key, width) => ({ heading, key, width, show: (node) => node[key] });
  return [
    text("#", "index", "56px"),
    text("Node", "node", "minmax(180px, 3fr)"),
    text("Operator", "op_type", "minmax(110px, 1.4fr)"),
    text("Output", "tensor", "minmax(130px, 1.8fr)"),
    ...(nodes.all.some((node) => node.module) ? [text("Module", "module", "minmax(90px, 1.4fr)")] : []),
    ...nodes.sides.map(({ key, heading }) => ({
      heading, key, width: "minmax(150px, 1.3fr)", isError: true,
      show: (node) => multiple(node[key]),
    })),
  ];
}

/** Nodes without a value come last in either direction. */
function byColumn(key, direction) {
  return (a, b) => (a[key] == null) - (b[key] == null) ||
    direction * ((a[key] > b[key]) - (a[key] < b[key])) || a.index - b.index;
}

class LayerTable {
  constructor(nodes) {
    this.nodes = nodes;
    this.columns = layerColumns(nodes);
    this.order = { key: "index", direction: 1 };
    this.words = nodes.all.map((node) =>
      [node.node, node.op_type, node.module, ...node.outputs].join("\n").toLowerCase());

    const update = () => this.update();
    this.search = html("input", { type: "search", oninput: update,
      placeholder: "Search nodes, operators, modules", "aria-label": "Search nodes" });
    this.onlyBeyond = html("input", { type: "checkbox", onchange: update });
    this.count = html("span", { class: "hint", role: "status" });
    this.headings = this.columns.map((column) => html("div", { role: "columnheader" },
      html("button", { onclick: () => this.sortBy(column) }, column.heading)));
    this.body = html("div", { class: "rows", role: "rowgroup" });
    const move = (steps) => () => this.move(steps);
    this.grid = html("div", {
      class: "card layers", role: "grid", tabindex: 0, "aria-label": "Nodes",
      style: `--columns:${this.columns.map((column) => column.width).join(" ")};` +
        `--row:${ROW_HEIGHT}px;max-height:${(ROWS_IN_SIGHT + 1) * ROW_HEIGHT + 2}px`,
      onscroll: () => this.draw(),
      onkeydown: keys({
        ArrowUp: move(-1), ArrowDown: move(1), Home: move(-Infinity), End: move(Infinity),
        PageUp: move(-ROWS_IN_SIGHT), PageDown: move(ROWS_IN_SIGHT),
      }),
    }, html("div", { class: "row head", role: "row", "aria-rowindex": 1 }, this.headings), this.body);

    this.update();
    nodes.listeners.push(() => this.follow());
    onWidth(this.body, () => this.follow(Math.floor(ROWS_IN_SIGHT / 2)));
  }

  sortBy({ key, isError }) {
    const direction = this.order.key === key ? -this.order.direction : isError ? -1 : 1;
    this.order = { key, direction };
    this.update();
  }

  update() {
    const { key, direction } = this.order;
    const wanted = this.search.value.toLowerCase().split(" ");
    this.listed = this.nodes.all
      .filter((node) => !this.onlyBeyond.checked || node.worst > 1)
      .filter((node) => wanted.every((word) => this.words[node.index].includes(word)))
      .sort(byColumn(key, direction));
    const sorting = direction > 0 ? "ascending" : "descending";
    this.headings.forEach((heading, i) =>
      heading.setAttribute("aria-sort", this.columns[i].key === key ? sorting : "none"));
    const total = counted(this.nodes.all.length, "node");
    const some = this.listed.length < this.nodes.all.length;
    fill(this.count, some ? `${this.listed.length.toLocaleString("en")} of ${total}` : total);
    this.grid.setAttribute("aria-rowcount", this.listed.length + 1);
    this.body.style.height = `${this.listed.length * ROW_HEIGHT}px`;
    this.grid.scrollTop = 0;
    this.draw();
  }

  position() {
    return this.listed.findIndex((node) => node.index === this.nodes.selected);
  }

  move(steps) {
    const node = this.listed[clamp(this.position() + steps, 0, this.listed.length - 1)];
    if (node) this.nodes.select(node.index);
  }

  /** Scrolls the selected node into sight, with `margin` rows around it. */
  follow(margin = 0) {
    const position = this.position();
    if (position >= 0) {
      this.grid.scrollTop = clamp(this.grid.scrollTop,
        (position + margin + 1 - ROWS_IN_SIGHT) * ROW_HEIGHT, (position - margin) * ROW_HEIGHT);
    }
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.grid.scrollTop / ROW_HEIGHT) - ROWS_IN_SIGHT);
    const near = this.listed.slice(first, first + 3 * ROWS_IN_SIGHT);
    fill(this.body, near.map((node, i) => this.row(node, first + i)));
    this.grid.setAttribute("aria-activedescendant", `row-${this.nodes.selected}`);
  }

  row(node, position) {
    const cell = ({ key, isError, show }) => html("div", {
      role: "gridcell", title: show(node), class: isError && node[key] > 1 ? "beyond" : null,
    }, show(node));
    return html("div", {
      id: `row-${node.index}`, role: "row", "aria-rowindex": position + 2,
      class: this.nodes.blamed.has(node.index) ? "row blamed" : "row",
      "aria-selected": node.index === this.nodes.selected, style: `top:${position * ROW_HEIGHT}px`,
      onclick: () => this.nodes.select(node.index),
    }, this.columns.map(cell));
  }
}

function layerView(nodes) {
  const { search, onlyBeyond, count, grid } = new LayerTable(nodes);
  return section("layers", "Layers", null,
    html("div", { class: "controls" },
      search, html("label", {}, onlyBeyond, "Only beyond rounding"), count),
    grid);
}
