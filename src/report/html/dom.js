// Building blocks. Text reaches the page only as text nodes, so none of the user's is ever markup.

const INVISIBLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** `text` with control characters, and those that reorder text, spelled out. */
function visible(text) {
  return String(text).replace(INVISIBLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** Replaces an element's children. Lists are flattened, and false, null and "" are left out. */
function fill(element, ...children) {
  const kept = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren();
  for (const child of kept) element.append(child instanceof Node ? child : visible(child));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A sentence whose `quoted` parts are set as code. */
function prose(text) {
  return text.split(/`([^`]*)`/).map((part, i) => (i % 2 ? html("code", {}, part) : part));
}

function section(id, title, hint, ...children) {
  const heading = html("h2", { id: `${id}-title` }, title);
  return html("section", { id, "aria-labelledby": heading.id },
    html("header", {}, heading, hint && html("p", { class: "hint" }, hint)), children);
}

/** A cell is a string, or has `text` and `verdict`. */
function table(columns, rows) {
  const cell = (value) => html("td", { class: value.verdict }, value.text ?? value);
  return html("div", { class: "card scrolls", tabindex: 0 }, html("table", {},
    html("thead", {}, html("tr", {}, columns.map((name) => html("th", { scope: "col" }, name)))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map(cell))))));
}

/** Pairs of a term and its content; those without content are left out. */
function definitions(pairs) {
  const kept = pairs.filter(([, content]) => content);
  return kept.length > 0 && html("dl", {}, kept.map(([term, content, tone]) =>
    html("div", { class: tone }, html("dt", {}, term), html("dd", {}, content))));
}

/** The report writes infinity and NaN as strings. */
function number(value) {
  return value == null ? null : Number(value);
}

function figure(value, digits = 2) {
  if (value == null) return "–";
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  const size = Math.abs(value);
  if (size === 0 || (size >= 0.01 && size < 10 ** Math.max(digits, 3))) {
    return String(Number(value.toPrecision(digits)));
  }
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e");
  return `${Number(mantissa)}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** Keeps the end, which is what tells node names apart. */
function shortened(text, most) {
  return text.length > most ? `…${text.slice(1 - most)}` : text;
}

/** Calls `draw(width)` once the element has a width, and whenever that changes. */
function onWidth(element, draw) {
  let drawn = 0;
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (width === 0 || width === drawn) return;
    drawn = width;
    draw(width);
  }).observe(element);
}

/** A keydown listener from a table of actions by key. */
function keys(actions) {
  return (event) => {
    const action = actions[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  };
}
