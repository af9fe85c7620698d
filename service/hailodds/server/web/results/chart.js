// Lines against time, as SVG.

import { el, svg } from "../shared/dom.js";

const MARGIN = { left: 36, right: 24, top: 8, bottom: 22 };
const HEIGHT = 130;
const TICK_SPACING = 80;
const STYLES = 6; // .line-0 to .line-5 in the style sheet

/** Times are placed to scale if they rise throughout, and otherwise evenly. */
export function timeAxis(isoTimes, width) {
  const times = isoTimes.map((time) => Date.parse(time));
  const rising = times.slice(1).every((time, index) => time > times[index]);
  const steps = rising ? times : times.map((_, index) => index);
  const scale = (width - MARGIN.left - MARGIN.right) / (steps.at(-1) - steps[0]);
  const places = steps.map((step) => MARGIN.left + (step - steps[0]) * scale);
  const ticks = [];
  isoTimes.forEach((time, index) => {
    if (ticks.length && places[index] - ticks.at(-1).x < TICK_SPACING) return;
    const text = rising ? `${time.slice(8, 10)}/${time.slice(11, 13)}Z` : index + 1;
    ticks.push({ x: places[index], text });
  });
  return { width, places, ticks };
}

/**
 * Each of `lines` has `values`, with null for a gap, and may have a `name`. `ranges` are bars from
 * low to high. `shaded` and `open` flag times. `pick` is told the index that is clicked.
 */
export function chart(
  title,
  { width, places, ticks },
  { top, lines, ranges = [], shaded, open, pick },
) {
  const floor = HEIGHT - MARGIN.bottom;
  const y = (value) => floor - (value / top) * (floor - MARGIN.top);
  const grid = [0, 0.25, 0.5, 0.75, 1].map((share) => [
    svg("path", { class: "grid", d: `M${MARGIN.left - 6} ${y(share * top)}H${width}` }),
    svg("text", { x: MARGIN.left - 10, y: y(share * top) + 4, "text-anchor": "end" }, share * top),
  ]);
  const shade = (x, at) => {
    const [left, right] = [-1, 1].map((side) => (x + (places[at + side] ?? x + side * 8)) / 2);
    return (
      shaded[at] &&
      svg("path", { class: "shade", d: `M${left} ${y(top)}H${right}V${floor}H${left}Z` })
    );
  };
  const curve = ({ values }, index) => {
    const step = (value, at) =>
      value == null ? "" : `${values[at - 1] == null ? "M" : "L"}${places[at]} ${y(value)}`;
    const dot = (value, at) =>
      value != null &&
      svg("circle", { cx: places[at], cy: y(value), r: 2.5, class: open[at] && "open" });
    const path = svg("path", { d: values.map(step).join("") });
    return svg("g", { class: `line line-${index % STYLES}` }, path, values.map(dot));
  };
  const range = ([low, high], at) =>
    low != null && svg("path", { class: "range", d: `M${places[at]} ${y(low)}V${y(high)}` });
  const key = ({ name }, index) =>
    name != null && el("span", { class: `key line-${index % STYLES}` }, name);
  const click = ({ clientX, currentTarget }) => {
    const box = currentTarget.getBoundingClientRect();
    const gaps = places.map((x) => Math.abs(x - ((clientX - box.left) * width) / box.width));
    pick(gaps.indexOf(Math.min(...gaps)));
  };
  return el(
    "figure",
    { class: "chart" },
    el("figcaption", {}, el("strong", {}, title), lines.map(key)),
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": title, click },
      places.map(shade),
      grid,
      ticks.map(({ x, text }) => svg("text", { x, y: HEIGHT - 4, "text-anchor": "middle" }, text)),
      ranges.map(range),
      svg("path", { class: "cursor", d: `M0 0V${floor}` }),
      lines.map(curve),
    ),
  );
}
