// Why the forecast is what it is: each predictor's part, the familiar indices and the analogs.

import { el, hint, table } from "../shared/dom.js";
import { apportioned, fixed, signed } from "../shared/numbers.js";
import { SIZE, WIND, sizeText, unitOf } from "../shared/units.js";
import { briefUtc, plain } from "../shared/words.js";
import { isForecast } from "./forecast.js";

const LEAST_STEPS = 75; // of the last digit shown, across a predictor's training range

const metres = (...heights) =>
  heights.every(Number.isFinite) && `${heights.map((each) => fixed(each, 0)).join("–")} m`;

// Each writes its index, or gives false where the sounding has none.
const INDICES = {
  SHIP: ({ ship }) => ship != null && fixed(ship, 1),
  CIN: ({ cin_j_kg }) => cin_j_kg != null && `${fixed(cin_j_kg, 0)} J/kg`,
  LCL: ({ lcl_m }) => metres(lcl_m),
  LFC: ({ lfc_m }) => metres(lfc_m),
  EL: ({ equilibrium_level_m }) => metres(equilibrium_level_m),
  "Freezing level": ({ freezing_level_m }) => metres(freezing_level_m),
  "Wet-bulb zero": ({ wet_bulb_zero_m }) => metres(wet_bulb_zero_m),
  "−10 to −30 °C": (each) => metres(each.hail_growth_bottom_m, each.hail_growth_top_m),
  "Storm motion": ({ storm_direction_deg: from, storm_speed_m_s: speed }) =>
    speed != null && `${fixed(from, 0)}°, ${fixed(WIND.shown(speed), 0)} ${WIND.name}`,
};

export function valueText(predictor, value) {
  if (typeof value !== "number") return value ?? "–";
  // The training range sets the decimals, so that a column of values lines up.
  const unit = unitOf(predictor);
  const spread = predictor.training_maximum - predictor.training_minimum || 1;
  const decimals = Math.min(8, Math.max(0, Math.ceil(Math.log10(LEAST_STEPS / spread))));
  return `${fixed(unit.shown(value), decimals)} ${unit.name}`.trim();
}

/** In this and below, `values` are the case's predictors. */
export const reasonsView = (forecast, values, card) =>
  [
    isForecast(forecast) && forecast.contributions_mm && contributions(forecast, values, card),
    forecast.indices && indices(forecast.indices),
  ]
    .filter(Boolean)
    .map((part) => el("div", {}, part));

function contributions({ baseline_size_mm, contributions_mm, expected_size_mm }, values, card) {
  const part = ({ name }) => contributions_mm[name];
  // A network over profiles has a part for each channel, which is no predictor.
  const described = (name) =>
    card.predictors.find((each) => each.name === name) ?? { name, label: plain(name) };
  const predictors = Object.keys(contributions_mm)
    .map(described)
    .filter((each) => values[each.name] != null || part(each) !== 0)
    .sort((a, b) => Math.abs(part(b)) - Math.abs(part(a)));
  // Rounded together, so that the figures on show add up as the exact ones do.
  const decimals = SIZE.isOther ? 2 : 1;
  const steps = (sizeMm) => SIZE.shown(sizeMm) * 10 ** decimals;
  const [start, end] = [baseline_size_mm, expected_size_mm].map((mm) => Math.round(steps(mm)));
  const parts = apportioned(predictors.map(part).map(steps), end - start);
  const write = (count, format) => `${format(count / 10 ** decimals, decimals)} ${SIZE.name}`;
  const reach = Math.max(1, ...parts.map(Math.abs));
  const row = (name, middle, figure, isTotal) =>
    el(
      "li",
      { class: isTotal && "total" },
      el("span", { class: "bar-name" }, name),
      middle,
      el("strong", {}, figure),
    );
  const bar = (predictor, index) => {
    const style = `width: ${(50 * Math.abs(parts[index])) / reach}%`;
    const level = el("span", { class: parts[index] < 0 ? "lowers" : "raises", style });
    return row(
      [
        predictor.label,
        predictor.name in values && el("small", {}, valueText(predictor, values[predictor.name])),
      ],
      el("span", { class: "track both-ways" }, level),
      write(parts[index], signed),
    );
  };
  return [
    el("h3", {}, "What each predictor adds to the size"),
    el(
      "ul",
      { class: "bars contributions" },
      row("An average training case", null, write(start, fixed), true),
      predictors.map(bar),
      row("Expected size", null, write(end, fixed), true),
    ),
    hint("Shapley values under the priors in force. They describe the model, not the storm."),
  ];
}

function indices(values) {
  const each = ([label, write]) =>
    el("div", { class: "tile" }, el("span", {}, label), el("strong", {}, write(values) || "–"));
  return [
    el("h3", {}, "Indices ", el("small", {}, "(most unstable parcel; heights above the ground)")),
    el("div", { class: "tiles minor indices" }, Object.entries(INDICES).map(each)),
  ];
}

export function analogsView(cases, values, card) {
  const when = ({ time, id }) => (time?.includes("T") ? briefUtc(time) : (time ?? id));
  const seen = ({ size_mm, observed_class }) =>
    size_mm == null ? plain(observed_class ?? "–") : sizeText(size_mm);
  const predictors = card.settings.channels ? [] : card.predictors;
  const figures = (given) => predictors.map((each) => valueText(each, given[each.name]));
  const rows = cases.map((each) => [
    [when(each), each.station].filter(Boolean).join(" ") || "–",
    el("strong", {}, seen(each)),
    fixed(each.distance, 2),
    ...figures(each.predictors),
  ]);
  const header = ["Case", "Observed", "Distance", ...predictors.map(({ label }) => label)];
  return [
    table("Analogs", header, [["This case", "", "", ...figures(values)], ...rows]),
    hint("They follow the training sample’s mix of cases, whatever the priors."),
  ];
}
