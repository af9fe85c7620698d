// The form of predictors, built from a model's card.

import { el, field, fill, offer } from "../shared/dom.js";
import { Quantity, readAll, valuesOf } from "../shared/quantity.js";
import { unitOf } from "../shared/units.js";

/** A predictor whose values are names. It is read and set as a Quantity is. */
class Category {
  constructor({ categories, ...layout }) {
    this.name = layout.name;
    this.select = offer(el("select"), [["", "–"], ...categories.map((name) => [name, name])]);
    this.node = field({ ...layout, control: this.select });
  }

  get value() {
    return this.select.value || undefined;
  }

  set value(value) {
    this.select.value = value ?? "";
  }

  get isEmpty() {
    return !this.select.value;
  }

  get fault() {
    return this.isEmpty ? "Choose one." : undefined;
  }
}

function fieldFor(predictor, index) {
  const { name, description, categories, minimum, maximum, fills_missing } = predictor;
  const hint = [description !== name && description, fills_missing && "May be left empty"];
  const layout = {
    id: `predictor-${index}`,
    name,
    label: predictor.label,
    hint: hint.filter(Boolean).join(". "),
  };
  if (categories) return new Category({ ...layout, categories });
  const quantity = new Quantity({ ...layout, unit: unitOf(predictor), minimum, maximum });
  quantity.suggest(predictor.training_minimum, predictor.training_maximum);
  return quantity;
}

export class PredictorForm {
  #container;
  #predictors = [];
  #fields = [];

  constructor(container) {
    this.#container = container;
  }

  /** Lay out a model's predictors, keeping the values of those that the last model also had. */
  build({ predictors }) {
    const fields = predictors.map(fieldFor);
    predictors.forEach(({ name, unit }, index) => {
      const same = this.#predictors.findIndex((old) => old.name === name && old.unit === unit);
      fields[index].value = this.#fields[same]?.value;
    });
    [this.#predictors, this.#fields] = [predictors, fields];
    const nodes = (areOptional) =>
      fields.filter((_, at) => predictors[at].optional === areOptional).map(({ node }) => node);
    const heading = el("h3", {}, "Optional ", el("small", {}, "(used when given)"));
    fill(this.#container, nodes(false), nodes(true).length > 0 && heading, nodes(true));
  }

  /** In the model's units. Setting null empties the form. */
  get values() {
    return valuesOf(this.#fields);
  }

  set values(values) {
    for (const each of this.#fields) each.value = values?.[each.name];
  }

  get isComplete() {
    const needed = this.#needed;
    return needed.length > 0 && !needed.some(({ isEmpty }) => isEmpty);
  }

  read() {
    const blanks = Object.fromEntries(this.#fields.map(({ name }) => [name, null]));
    return { ...blanks, ...readAll(this.#needed) };
  }

  get #needed() {
    const mayBeEmpty = ({ optional, fills_missing }) => optional || fills_missing;
    return this.#fields.filter(({ isEmpty }, at) => !(isEmpty && mayBeEmpty(this.#predictors[at])));
  }
}
