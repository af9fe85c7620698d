// A field for one number. It holds the value unrounded and in the API's unit, so that a change of
// unit changes no forecast.

import { Problems } from "./api.js";
import { el, field, textBox } from "./dom.js";
import { notify, withdraw } from "./notices.js";
import { readNumber, rounded } from "./numbers.js";
import { SIZE, WARMTH, WIND } from "./units.js";
import { counted } from "./words.js";

const quantities = new WeakMap();

export class Quantity {
  #value;
  #typed; // the user's own text, until something else fills the field
  #suggestion = [];

  constructor({ id, name, label, hint, unit, minimum, maximum }) {
    Object.assign(this, { name, unit, minimum, maximum });
    this.input = textBox({ input: () => this.#read() });
    this.unitName = el("span", { class: "unit" }, unit.name);
    this.node = field({ id, name, label: [label, " ", this.unitName], hint, control: this.input });
    quantities.set(this.input, this);
  }

  get value() {
    return this.#value;
  }

  set value(value) {
    [this.#value, this.#typed] = [value ?? undefined, undefined];
    this.input.value = "";
    this.#show();
  }

  get isEmpty() {
    return !this.input.value.trim();
  }

  /** What is wrong with the text, in the unit on show, if anything is. */
  get fault() {
    const { unit, minimum, maximum } = this;
    if (this.#value === undefined) return readNumber(this.input.value, unit.name).message;
    const impossible = (end, limit) =>
      `${unit.text(this.#value, 6)} is impossible: the ${end} is ${unit.text(limit)}.`;
    if (this.#value < (minimum ?? -Infinity)) return impossible("least", minimum);
    if (this.#value > (maximum ?? Infinity)) return impossible("most", maximum);
  }

  /** Show a value or a range, greyed, while the field is empty. */
  suggest(...values) {
    this.#suggestion = values.filter((value) => value != null);
    this.#show();
  }

  /** The value that a text stands for, if any. */
  parse(text) {
    const { value } = readNumber(text, this.unit.name);
    return value === undefined ? value : this.unit.inBase(value);
  }

  format(value) {
    return rounded(this.unit.shown(value), this.unit.isOther ? 4 : 5);
  }

  #read() {
    this.#value = this.parse(this.input.value);
    this.#typed = this.input.value;
    withdraw("units");
  }

  #show() {
    const { unit } = this;
    this.unitName.textContent = unit.name;
    this.input.placeholder = this.#suggestion
      .map((value) => rounded(unit.shown(value), 3))
      .join(" to ");
    if (this.#value !== undefined) this.input.value = this.format(this.#value);
  }

  /** Convert every field of a unit. The user may have meant the new unit all along, so ask. */
  static #convert(unit) {
    const all = [...document.querySelectorAll("input")].map((input) => quantities.get(input));
    const own = all.filter((each) => each?.unit === unit);
    const typed = own.filter((each) => each.#typed && each.#value !== undefined);
    const texts = typed.map((each) => each.input.value);
    own.forEach((each) => each.#show());
    if (!typed.length) return;
    const retype = () =>
      typed.forEach(({ input }, index) => {
        input.value = texts[index];
        input.dispatchEvent(new Event("input", { bubbles: true }));
      });
    const was = unit.isOther ? unit.base : unit.other;
    notify(
      "units",
      `Converted ${counted(typed.length, "typed value")} from ${was} to ${unit.name}: ` +
        `${texts[0]} is now ${typed[0].input.value}.`,
      { OK() {}, [`No, I typed ${unit.name}`]: retype },
    );
  }

  static {
    for (const unit of [SIZE, WIND, WARMTH]) unit.onChange(() => Quantity.#convert(unit));
  }
}

/** The fields' values by name, or all their faults as Problems. */
export function readAll(fields) {
  const faults = fields.filter(({ fault }) => fault);
  if (faults.length)
    throw new Problems(faults.map(({ fault, name }) => ({ message: fault, field: name })));
  return Object.fromEntries(fields.map(({ name, value }) => [name, value]));
}

export const readGiven = (fields) => readAll(fields.filter(({ isEmpty }) => !isEmpty));
export const valuesOf = (fields) =>
  Object.fromEntries(fields.map(({ name, value }) => [name, value]));
