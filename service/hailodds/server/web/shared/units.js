// The units that the user sees. The API is always spoken to in its own.

import { byId } from "./dom.js";
import { fixed, rounded } from "./numbers.js";

/** A unit of the API, which the check box `id` swaps for another. Without `id` it never changes. */
export class Unit {
  constructor(base, { id, other, scale = 1, offset = 0 } = {}) {
    Object.assign(this, { base, other, scale, offset, box: id && byId(id) });
    if (!id) return;
    this.box.checked = localStorage.getItem(`hailodds-${id}`) === "true";
    this.onChange(() => localStorage.setItem(`hailodds-${id}`, this.box.checked));
  }

  get isOther() {
    return Boolean(this.box?.checked);
  }

  get name() {
    return (this.isOther ? this.other : this.base) ?? "";
  }

  shown(value) {
    return this.isOther ? (value - this.offset) / this.scale : value;
  }

  inBase(value) {
    return this.isOther ? value * this.scale + this.offset : value;
  }

  /** A value in the API's unit, written in the user's. */
  text(value, digits = 4) {
    return `${rounded(this.shown(value), digits).replace("-", "−")} ${this.name}`.trim();
  }

  onChange(listener) {
    this.box?.addEventListener("change", listener);
  }
}

export const SIZE = new Unit("mm", { id: "inches", other: "in", scale: 25.4 });
export const WIND = new Unit("m/s", { id: "knots", other: "kt", scale: 1852 / 3600 });
export const WARMTH = new Unit("°C", {
  id: "fahrenheit",
  other: "°F",
  scale: 5 / 9,
  offset: -160 / 9,
});

export const unitOf = ({ unit }) => (unit === WIND.base ? WIND : new Unit(unit));

export function onUnitsChange(listener) {
  for (const unit of [SIZE, WIND, WARMTH]) unit.onChange(listener);
}

/** One size or a range of sizes, in the user's unit or else in the other one. */
export function sizeText(sizesMm, inches = SIZE.isOther) {
  const figures = [sizesMm].flat().map((mm) => (inches ? fixed(mm / SIZE.scale, 1) : fixed(mm, 0)));
  return `${figures.join("–")} ${inches ? SIZE.other : SIZE.base}`;
}

/** A message of the service, with its speeds in the user's unit. */
export function inUserUnits(message) {
  if (!WIND.isOther) return message;
  return message.replace(/(?:(-?[\d.]+) to )?(-?[\d.]+) m\/s/g, (_, low, high) =>
    low
      ? `${rounded(WIND.shown(Number(low)), 3)} to ${WIND.text(Number(high), 3)}`
      : WIND.text(Number(high), 3),
  );
}
