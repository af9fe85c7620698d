// The controls of the Verify form. Each is given its value, and tells `set` of a new one.

import { el, offer, textBox } from "../shared/dom.js";
import { counted, listed } from "../shared/words.js";

const FEW_COLUMNS = 8;

export function choice(choices, value, set) {
  const select = offer(el("select", { input: () => set(select.value) }), choices, value);
  return select;
}

export function text(value, set) {
  const box = textBox({ value, input: () => set(box.value.trim()) });
  return box;
}

/** Its value is a list of one column, or of none. */
export function column(columns, [chosen] = [], set) {
  const choices = [["", "–"], ...columns.map((name) => [name, name])];
  return choice(choices, chosen, (name) => set(name ? [name] : []));
}

/** Check boxes that remember, and show, the order in which they were ticked. */
export function ticks(columns, chosen = [], set) {
  let ticked = chosen;
  const rows = columns.map((name) => {
    const input = () =>
      tick(box.checked ? [...ticked, name] : ticked.filter((each) => each !== name));
    const box = el("input", { type: "checkbox", input });
    const rank = el("span", { class: "rank", "aria-hidden": true });
    return { name, box, rank, node: el("label", { class: "check" }, box, name, rank) };
  });
  const show = () =>
    rows.forEach(({ name, box, rank }) => {
      box.checked = ticked.includes(name);
      rank.textContent = ticked.indexOf(name) + 1 || "";
    });
  const tick = (names) => {
    ticked = names;
    show();
    set(names);
  };
  const matching = ({ target: { value } }) =>
    tick(value ? columns.filter((name) => name.includes(value)) : []);
  const words = "Tick all whose names have…";
  show();
  return el(
    "div",
    { class: "ticks", role: "group" },
    columns.length > FEW_COLUMNS &&
      textBox({ placeholder: words, "aria-label": words, input: matching }),
    rows.map(({ node }) => node),
  );
}

/** Whether text such as 0,2 is likelier one number than two. With `isRareList`, any such pair is. */
export const mayBeDecimal = (typed = "", isRareList = false) =>
  (isRareList ? /^-?\d+,\d+$/ : /^-?0,\d+$/).test(typed);

/** How the service will read a list of numbers, since 0,2 could mean one number or two. */
export function readBack(typed, noun) {
  const items = typed.split(",").map((item) => item.trim());
  if (!items.every((item) => item && Number.isFinite(Number(item)))) return "";
  const [whole, part] = typed.match(/(?<![\d.])(-?\d+),(\d+)(?![\d.])/)?.slice(1) ?? [];
  const advice = whole ? ` If you meant a decimal, write ${whole}.${part}.` : "";
  return `Read as ${counted(items.length, noun)}: ${listed(items.map(Number))}.${advice}`;
}
