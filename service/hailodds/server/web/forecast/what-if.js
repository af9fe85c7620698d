// What if the surface were otherwise: its fields, and the forecast before and after.

import { el, fill, table, warningList } from "../shared/dom.js";
import { percent, rounded } from "../shared/numbers.js";
import { Quantity, readGiven, valuesOf } from "../shared/quantity.js";
import { Unit, WARMTH, WIND, inUserUnits, sizeText } from "../shared/units.js";
import { inPageWords, plain, sentence } from "../shared/words.js";
import { valueText } from "../results/explanation.js";
import { chanceTexts, givesSizes, isForecast, warningsOf, whyNone } from "../results/forecast.js";

const FIELDS = [
  { name: "temperature_c", label: "Temperature", unit: WARMTH, minimum: -90, maximum: 60 },
  { name: "dewpoint_c", label: "Dew point", unit: WARMTH, minimum: -90, maximum: 40 },
  { name: "wind_direction_deg", label: "Wind from", unit: new Unit("°"), minimum: 0, maximum: 360 },
  { name: "wind_speed_m_s", label: "Wind speed", unit: WIND, minimum: 0, maximum: 100 },
];

/** Its value is a number or, if it is typed with a sign, a `{ change }`. */
class Adjustable extends Quantity {
  parse(text) {
    const value = super.parse(text.replace(/^\s*=/, ""));
    const isChange = value !== undefined && /^\s*[-+−]/.test(text);
    return isChange ? { change: value - this.unit.inBase(0) } : value;
  }

  format(value) {
    if (typeof value === "number") return super.format(value).replace("-", "=−");
    const step = this.unit.shown(value.change) - this.unit.shown(0);
    return `${step < 0 ? "−" : "+"}${rounded(Math.abs(step))}`;
  }
}

/** A message of the service, with the surface's fields by their labels and in the user's units. */
export const inSurfaceWords = (message) =>
  FIELDS.reduce(
    (text, { name, label }) => text.replaceAll(name, label.toLowerCase()),
    inUserUnits(message),
  );

export class SurfaceForm {
  #fields = FIELDS.map((layout) => new Adjustable({ id: `surface-${layout.name}`, ...layout }));
  #before;

  constructor(container) {
    fill(
      container,
      this.#fields.map(({ node }) => node),
    );
  }

  get values() {
    return valuesOf(this.#fields);
  }

  set values(values) {
    for (const each of this.#fields) each.value = values?.[each.name];
  }

  get isEmpty() {
    return this.#fields.every(({ isEmpty }) => isEmpty);
  }

  /** Show the API's `surface`. False if it is not one. */
  adopt(surface) {
    const fits = ([name, value]) => Number.isFinite(value) && name in this.values;
    if (!Object.entries(surface).every(fits)) return false;
    this.values = surface;
    return true;
  }

  /** The API's `surface`, or nothing. A change goes no further than is possible. */
  read() {
    if (this.isEmpty) return undefined;
    const typed = readGiven(this.#fields);
    const after = (name) => {
      const value = typed[name] ?? this.#before[name];
      return value.change === undefined ? value : this.#before[name] + value.change;
    };
    const possible = {
      dewpoint_c: (value) => Math.min(value, after("temperature_c")),
      wind_direction_deg: (value) => ((value % 360) + 360) % 360,
      wind_speed_m_s: (value) => Math.max(value, 0),
    };
    const resolved = ([name, { change }]) => [
      name,
      change !== undefined && name in possible ? possible[name](after(name)) : after(name),
    ];
    return Object.fromEntries(Object.entries(typed).map(resolved));
  }

  /** A value suits only the hour that it was typed for. The change that it made suits any. */
  keepAsChanges() {
    for (const each of this.#fields) {
      if (typeof each.value !== "number" || !this.#before) continue;
      each.value = { change: each.value - this.#before[each.name] };
    }
  }

  /** Show, greyed, the surface as it was. */
  suggest(surface) {
    this.#before = surface ?? this.#before;
    for (const each of this.#fields) each.suggest(surface?.[each.name]);
  }
}

export function comparison(before, after, card) {
  const pair = [before, after];
  const row = (label, write) => [
    label,
    ...pair.map((each) => (isForecast(each) ? write(each) : "–")),
  ];
  const sized = givesSizes(card);
  const surface = FIELDS.map(({ name, label, unit }) => [
    label,
    ...pair.map((each) => unit.text(each.surface[name], 3)),
  ]);
  const outcomes = [
    card.occurrence && row("Severe hail", (each) => el("strong", {}, percent(each.p_severe_hail))),
    sized && row("Expected size", (each) => el("strong", {}, sizeText(each.expected_size_mm))),
    sized &&
      row("10th to 90th percentile", (each) => sizeText([each.size_low_mm, each.size_high_mm])),
    sized && row("Significant hail", (each) => percent(each.p_significant)),
    ...card.classes.map((name, index) =>
      row(plain(name), (each) => chanceTexts(each, card)[index]),
    ),
  ];
  const predictors = card.predictors.map((predictor) => [
    predictor.label,
    ...pair.map((each) => valueText(predictor, each.predictors?.[predictor.name])),
  ]);
  const changed = (rows) => rows.filter(([, old, fresh]) => old !== fresh);
  const fresh = warningsOf(after).filter((text) => !before.warnings.includes(text));
  return [
    !isForecast(after) && el("p", { class: "verdict" }, whyNone(after)),
    warningList(fresh.map((text) => sentence(inPageWords(text, card)))),
    table(
      "Before and after",
      ["", "Before", "After"],
      [...changed(surface), ...outcomes.filter(Boolean), ...changed(predictors)],
    ),
  ];
}
