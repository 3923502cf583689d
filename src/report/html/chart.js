// Each node's error in graph order, on a logarithmic scale, against the band of rounding.

const CHART = { height: 250, left: 62, right: 18, top: 26, bottom: 34 };
// Decades shown below and above the band's edge. Errors beyond them rest on the chart's edge.
const DECADES = { below: 3, leastAbove: 1, mostAbove: 12 };

function chartScales(nodes, width) {
  const finite = nodes.all.flatMap((node) => [node.source, node.runtime]).filter(Number.isFinite);
  const largest = finite.reduce((a, b) => Math.max(a, b), 1);
  const high = clamp(Math.ceil(Math.log10(largest) + 0.3), DECADES.leastAbove, DECADES.mostAbove);
  const low = -DECADES.below;
  const floor = CHART.height - CHART.bottom;
  const pitch = (width - CHART.left - CHART.right) / nodes.all.length;
  return {
    low, high, floor, pitch,
    right: width - CHART.right,
    x: (index) => CHART.left + (index + 0.5) * pitch,
    y: (error) =>
      floor - ((clamp(Math.log10(error), low, high) - low) / (high - low)) * (floor - CHART.top),
    indexAt: (x) => clamp(Math.floor((x - CHART.left) / pitch), 0, nodes.all.length - 1),
  };
}

function chartAxes(nodes, scale) {
  const parts = [];
  const stride = Math.ceil((scale.high - scale.low) / 7);
  for (let decade = scale.low; decade <= scale.high; decade++) {
    if (decade % stride !== 0) continue;
    const y = scale.y(10 ** decade);
    parts.push(
      svg("line", { class: decade ? "grid" : "limit", x1: CHART.left, x2: scale.right, y1: y, y2: y }),
      svg("text", { x: CHART.left - 8, y: y + 4, "text-anchor": "end" }, multiple(10 ** decade)));
  }
  const rough = Math.max(1, 70 / scale.pitch);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  for (let index = 0; index < nodes.all.length; index += step) {
    const at = { x: scale.x(index), y: scale.floor + 20, "text-anchor": "middle" };
    parts.push(svg("text", at, String(index)));
  }
  return parts;
}

/** Two paths for a side however many nodes there are, since an element for each would be slow. */
function chartSeries(nodes, side, scale) {
  const points = new Set();
  for (const node of nodes.all) {
    if (node[side] == null) continue;
    points.add(`${Math.round(scale.x(node.index))} ${Math.round(scale.y(node[side]))}`);
  }
  const list = [...points];
  return list.length > 0 && svg("g", { class: `series ${side}` },
    // The source's error is carried from node to node, and the runtime's is each node's own.
    side === "source" && svg("path", { class: "trace", d: `M${list.join("L")}` }),
    svg("path", { d: `M${list.join("h0M")}h0`, "stroke-width": clamp(scale.pitch, 2.5, 8) }));
}

function blameMarks(nodes, scale) {
  return [...nodes.blamed].map((index, order) => {
    const x = scale.x(index);
    const anchor = x > (CHART.left + scale.right) / 2 ? "end" : "start";
    return svg("g", { class: "blame" },
      svg("line", { x1: x, x2: x, y1: CHART.top - 4, y2: scale.floor }),
      order === 0 && svg("text", { x, y: CHART.top - 10, "text-anchor": anchor },
        shortened(nodes.all[index].node, 40)));
  });
}

function nodeReadout(nodes, index) {
  const node = nodes.all[index];
  return [
    html("span", { class: "name" }, `${index}  ${node.node}`),
    nodes.sides.map(({ key, heading }) => html("span", { class: `key ${key}` },
      `${heading} `, html("strong", {}, multiple(node[key])))),
  ];
}

function errorChart(nodes) {
  const readout = html("div", { class: "readout" });
  const cursor = svg("rect", { class: "cursor", y: CHART.top, rx: 3 });
  let scale;

  const point = (index) => {
    fill(readout, nodeReadout(nodes, index));
    if (!scale) return;
    const width = clamp(scale.pitch, 3, 22);
    const height = scale.floor - CHART.top;
    build(cursor, { x: scale.x(index) - width / 2, width, height }, []);
  };
  const under = (event) => scale.indexAt(event.clientX - plot.getBoundingClientRect().left);
  const move = (steps) => () => nodes.select(nodes.selected + steps);
  const page = Math.ceil(nodes.all.length / 20);
  const plot = html("div", {
    class: "plot", tabindex: 0, role: "slider", "aria-label": "Selected node",
    "aria-valuemin": 0, "aria-valuemax": nodes.all.length - 1,
    onpointermove: (event) => point(under(event)),
    onpointerleave: () => point(nodes.selected),
    onclick: (event) => nodes.select(under(event)),
    onkeydown: keys({
      ArrowLeft: move(-1), ArrowRight: move(1), PageUp: move(-page), PageDown: move(page),
      Home: move(-Infinity), End: move(Infinity),
    }),
  });
  const showSelected = () => {
    point(nodes.selected);
    plot.setAttribute("aria-valuenow", nodes.selected);
    plot.setAttribute("aria-valuetext", readout.textContent);
  };

  onWidth(plot, (width) => {
    scale = chartScales(nodes, width);
    const edge = scale.y(1);
    const band = { x: CHART.left, y: edge, width: scale.right - CHART.left };
    fill(plot, svg("svg", { width, height: CHART.height, "aria-hidden": true },
      svg("rect", { class: "band", ...band, height: scale.floor - edge }),
      chartAxes(nodes, scale), cursor, blameMarks(nodes, scale),
      nodes.sides.map(({ key }) => chartSeries(nodes, key, scale)).reverse(),
      svg("text", { class: "band-label", x: scale.right - 6, y: edge - 6, "text-anchor": "end" },
        "rounding explains everything below this line")));
    showSelected();
  });
  nodes.listeners.push(showSelected);

  return section("chart", "Error along the graph",
    "Each node's error, as a multiple of what rounding explains. Click or use ← → to select a node.",
    html("div", { class: "card" }, readout, plot));
}
