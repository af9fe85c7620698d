// What if the surface were otherwise: its fields, and the forecast before and after.

import { el, fill, table, warningList } from "../shared/dom.js";
import { percent } from "../shared/numbers.js";
import { Quantity, readGiven, valuesOf } from "../shared/quantity.js";
import { Unit, WARMTH, WIND, sizeText } from "../shared/units.js";
import { inPageWords, plain, sentence } from "../shared/words.js";
import { valueText } from "../results/explanation.js";
import { chanceTexts, givesSizes, isForecast, warningsOf, whyNone } from "../results/forecast.js";

const FIELDS = [
  { name: "temperature_c", label: "Temperature", unit: WARMTH, minimum: -90, maximum: 60 },
  { name: "dewpoint_c", label: "Dew point", unit: WARMTH, minimum: -90, maximum: 40 },
  { name: "wind_direction_deg", label: "Wind from", unit: new Unit("°"), minimum: 0, maximum: 360 },
  { name: "wind_speed_m_s", label: "Wind speed", unit: WIND, minimum: 0, maximum: 100 },
];

export class SurfaceForm {
  #fields = FIELDS.map((layout) => new Quantity({ id: `surface-${layout.name}`, ...layout }));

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

  /** The API's `surface`, or nothing. */
  read() {
    return this.isEmpty ? undefined : readGiven(this.#fields);
  }

  /** Show, greyed, the surface as it was. */
  suggest(surface) {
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
  const outcomes = [
    sized && row("Expected size", (each) => el("strong", {}, sizeText(each.expected_size_mm))),
    sized && row("Significant hail", (each) => percent(each.p_significant)),
    ...card.classes.map((name, index) =>
      row(plain(name), (each) => chanceTexts(each, card)[index]),
    ),
  ];
  const predictors = card.predictors
    .map((predictor) => [
      predictor.label,
      ...pair.map((each) => valueText(predictor, each.predictors?.[predictor.name])),
    ])
    .filter(([, old, changed]) => old !== changed);
  const fresh = warningsOf(after).filter((text) => !before.warnings.includes(text));
  return [
    !isForecast(after) && el("p", { class: "verdict" }, whyNone(after)),
    warningList(fresh.map((text) => sentence(inPageWords(text, card)))),
    table(
      "Before and after",
      ["", "Before", "After"],
      [...outcomes.filter(Boolean), ...predictors],
    ),
  ];
}
