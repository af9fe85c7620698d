// Building elements. Strings only ever become text nodes or attribute values, never markup.

export const byId = (id) => document.getElementById(id);

const isGiven = (value) => value != null && value !== false;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (isGiven(value)) node.setAttribute(name, value);
  }
  fill(node, children);
  return node;
}

/** Replace a node's children. Arrays are flattened; null, undefined and false are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isGiven));
}

/** A function among `attributes` listens to the event of that name. */
export const el = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, click) => el("button", { type: "button", click }, label);

export const hint = (...text) => el("p", { class: "hint" }, text);

export const folded = (title, ...content) => el("details", {}, el("summary", {}, title), content);

/** A line with a smaller one below it. */
export const stack = (main, note) => el("span", { class: "stack" }, main, el("small", {}, note));

export const textBox = (attributes = {}) =>
  el("input", { type: "text", autocomplete: "off", spellcheck: "false", ...attributes });

/** Offer [value, label] pairs, and choose the first of `wanted` that is among them. */
export function offer(select, choices, ...wanted) {
  fill(
    select,
    choices.map(([value, label]) => new Option(label, value)),
  );
  const chosen = wanted.find((each) => choices.some(([value]) => value === each));
  if (chosen !== undefined) select.value = chosen;
  return select;
}

export function table(label, header, rows) {
  const row = ([first, ...rest]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, first),
      rest.map((cell) => el("td", {}, cell)),
    );
  const head = el(
    "tr",
    {},
    header.map((name) => el("th", { scope: "col" }, name)),
  );
  return el(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": label },
    el("table", {}, el("thead", {}, head), el("tbody", {}, rows.map(row))),
  );
}

/** A list of [term, text] pairs, without those that have no text. */
export function facts(pairs) {
  const entry = ([term, text]) =>
    isGiven(text) && text !== "" && [el("dt", {}, term), el("dd", {}, text)];
  return el("dl", {}, pairs.map(entry));
}

export const warningList = (warnings = []) =>
  warnings.length > 0 &&
  el(
    "ul",
    { class: "warnings", "aria-label": "Warnings" },
    warnings.map((text) => el("li", {}, text)),
  );

/** A labelled control with a hint, and a place for the errors of the API field `name`. */
export function field({ id, name, label, hint: words, control }) {
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-hint ${id}-error`);
  control.setAttribute("aria-labelledby", `${id}-label`);
  return el(
    "div",
    { class: "field" },
    el("label", { id: `${id}-label`, for: control.labels && id }, label),
    control,
    el("p", { id: `${id}-hint`, class: "hint" }, words),
    el("p", { id: `${id}-error`, class: "error", role: "alert", "data-error": name }),
  );
}

/** Scroll to a node unless its top is already well within the window. */
export function reveal(node, { toTop = false } = {}) {
  const { top } = node.getBoundingClientRect();
  if (toTop || top < 0 || top > innerHeight * 0.7) node.scrollIntoView();
}
