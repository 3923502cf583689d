// Both sides of a chosen tensor, their difference, and how that is distributed.

/** A NumPy index into a slice. `along(axis)` gives the text for each axis of the picture. */
function indexText(picture, slice, along) {
  const drawn = [picture.rows, picture.columns];
  const parts = slice.origin.map((position, axis) => {
    const match = drawn.find((candidate) => candidate.axis === axis);
    return match ? along(match) : position;
  });
  return `[${parts.join(", ")}]`;
}

function sliceText(picture, slice) {
  return indexText(picture, slice, () => ":");
}

function cellText(picture, slice, row, column) {
  return indexText(picture, slice, (axis) => {
    const start = (axis === picture.rows ? row : column) * axis.step;
    return axis.step === 1 ? start : `${start}:${Math.min(start + axis.step, axis.length)}`;
  });
}

/** Lets the pointer and the arrow keys read one cell of all the panels. */
function inspector(pair, slice, values, panels) {
  const { picture } = pair;
  const [rows, columns] = [picture.rows.cells, picture.columns.cells];
  const readout = html("div", { class: "readout", role: "status" });
  const size = (value) => (Number.isNaN(value) ? Infinity : Math.abs(value));
  const worst = values.difference.reduce(
    (best, value, i, all) => (size(value) > size(all[best]) ? i : best), 0);
  let row, column;

  const point = (toRow, toColumn) => {
    row = clamp(Math.floor(toRow), 0, rows - 1);
    column = clamp(Math.floor(toColumn), 0, columns - 1);
    const value = (title, side, digits) => html("span", {}, `${title} `,
      html("strong", {}, figure(values[side][row * columns + column], digits)));
    fill(readout, html("span", { class: "name" }, cellText(picture, slice, row, column)),
      value(pair.expected.from, "expected", 7), value(pair.actual.from, "actual", 7),
      value("difference", "difference", 3));
    for (const { marker } of panels) {
      marker.style.cssText = `display:block;left:${(100 * column) / columns}%;` +
        `top:${(100 * row) / rows}%;width:${100 / columns}%;height:${100 / rows}%`;
    }
  };
  const move = (down, right) => () => point(row + down, column + right);
  for (const { frame } of panels) {
    frame.addEventListener("pointermove", (event) => {
      const box = frame.getBoundingClientRect();
      point(((event.clientY - box.top) / box.height) * rows,
        ((event.clientX - box.left) / box.width) * columns);
    });
  }
  point(worst / columns, worst % columns);
  return [html("div", {
    class: "panels", tabindex: 0, role: "group", "aria-label": "Pictures; arrow keys read a cell",
    onkeydown: keys({
      ArrowUp: move(-1, 0), ArrowDown: move(1, 0), ArrowLeft: move(0, -1), ArrowRight: move(0, 1),
    }),
  }, panels.map(({ element }) => element)), readout];
}

function slicePanels(pair, slice) {
  const { picture } = pair;
  const values = {
    expected: floats(slice.expected),
    actual: floats(slice.actual),
    difference: floats(slice.difference),
  };
  const range = rangeOf(values.expected, values.actual);
  const reach = Math.max(...rangeOf(values.difference).map(Math.abs));
  const side = (name) => panel({
    title: pair[name].from, subtitle: pair[name].type, values: values[name], picture, range,
  });
  return inspector(pair, slice, values, [side("expected"), side("actual"), panel({
    title: "difference", subtitle: `${pair.actual.from} − ${pair.expected.from}`,
    values: values.difference, picture, range: [-reach, reach], isDifference: true,
  })]);
}

function sidesApart(pair) {
  return html("div", { class: "panels" }, [pair.expected, pair.actual].map(({ from, type, picture }) => {
    const [slice] = picture.slices;
    const values = floats(slice.expected);
    const subtitle = `${type} at ${sliceText(picture, slice)}`;
    return panel({ title: from, subtitle, values, picture, range: rangeOf(values) }).element;
  }));
}

function distribution(pair) {
  const { size, equal, worst, rows, columns } = pair.picture;
  if (equal === size) return html("p", { class: "hint" }, "The two are identical.");
  const plot = html("div", { class: "histogram" });
  onWidth(plot, (width) => fill(plot, histogram(pair.picture, width)));
  const value = (side) => `${figure(number(worst[side]), 9)} in ${pair[side].from}`;
  return [plot, html("p", { class: "hint" },
    `${(size - equal).toLocaleString("en")} of ${counted(size, "element")} differ; the bars count ` +
    `them on a logarithmic scale. The worst is [${worst.index.join(", ")}]: ${value("expected")}, ${value("actual")}.`,
    rows.step * columns.step > 1 &&
      ` A cell above shows the worst of ${rows.step} × ${columns.step} elements.`)];
}

function tensorView(report) {
  const chooser = (name, onchange) => html("select", { "aria-label": name, onchange });
  const pictures = html("div");
  const figures = html("div", { class: "distribution" });
  const sliceControls = html("label");
  const tensors = chooser("Tensor", () => showTensor());
  const slices = chooser("Slice", () => showSlice());
  const chosen = () => report.tensors[tensors.selectedIndex];

  function showSlice() {
    const pair = chosen();
    fill(pictures, pair.picture
      ? slicePanels(pair, pair.picture.slices[slices.selectedIndex]) : sidesApart(pair));
  }

  function showTensor() {
    const { picture } = chosen();
    const kept = picture?.slices ?? [];
    const largest = kept.map((slice) => number(slice.largest));
    fill(slices, kept.map((slice, i) =>
      html("option", {}, `${sliceText(picture, slice)} differs by ${figure(largest[i])}`)));
    slices.selectedIndex = largest.indexOf(Math.max(...largest));
    fill(sliceControls, picture?.slice_count > 1 && ["Slice", slices,
      kept.length < picture.slice_count && `the worst ${kept.length} of ${picture.slice_count}`]);
    fill(figures, picture ? distribution(chosen())
      : html("p", { class: "hint" }, "The shapes differ, so there is no difference to draw."));
    showSlice();
  }

  fill(tensors, report.tensors.map(({ name, expected, actual }) =>
    html("option", {}, `${name} (${expected.from} : ${actual.from})`)));
  showTensor();
  window.addEventListener("themechange", showSlice);
  const { length } = report.tensors;
  return section("tensors", "Both sides of a tensor", null,
    html("div", { class: "controls" },
      html("label", {}, "Tensor", tensors,
        length < report.tensor_count && `${length} of ${report.tensor_count} are drawn`),
      sliceControls),
    html("div", { class: "card" }, pictures, figures));
}
