// The options of POST /verify that a kind takes, in the form's words. The service's catalogue says
// which apply, so a new kind needs nothing here, and a new option is a plain text box until worded.

import { givesSizes } from "../results/forecast.js";
import { cards } from "../shared/models.js";
import { plain, sentence } from "../shared/words.js";
import { dataOptions, groupOptions, hasRows } from "./column-options.js";

// With `choices` an option is a select, and with `each` a list of numbers. `isRare` folds it away.
const WORDED = {
  edges: {
    label: "Class edges",
    each: "edge",
    hint: "If values were observed: where to cut them, such as 35, 60.",
  },
  threshold: {
    label: "Threshold",
    each: "threshold",
    hint: "The value that makes an event, or several.",
  },
  operator: {
    label: "An event is",
    choices: [
      [">=", "≥ the edge or threshold"],
      [">", "> the edge or threshold"],
      ["<=", "≤ the threshold"],
      ["<", "< the threshold"],
    ],
  },
  classes: { label: "Class names", hint: "Optional; in order, separated by commas." },
  levels: {
    label: "Quantile levels",
    each: "level",
    hint: "One for each forecast column, such as 0.1, 0.5, 0.9.",
  },
  windows: { label: "Windows", each: "window", hint: "Odd widths in cells, such as 1, 5, 25." },
  border: {
    label: "At the grid’s border",
    isRare: true,
    choices: [
      ["", "Count cells outside as no event"],
      ["inner", "Use only windows that fit"],
    ],
  },
  ordered: {
    label: "The classes have an order",
    isRare: true,
    choices: [
      ["", "Yes"],
      ["false", "No"],
    ],
  },
  cutoff: { label: "Cutoff", isRare: true, hint: "The probability that counts as a yes." },
  bins: {
    label: "Reliability bins",
    isRare: true,
    hint: "Their number, or their edges from 0 to 1.",
  },
  cost_loss: { label: "Cost ÷ loss", isRare: true, hint: "From 0 to 1, to find your best cutoff." },
  weighting: {
    label: "A weight is",
    isRare: true,
    choices: [
      ["", "A count, if all are whole"],
      ["counts", "A count of cases"],
      ["importance", "One case’s importance"],
    ],
  },
  units: { label: "Units", isRare: true, hint: "Such as forecasts:percent or observations:in." },
  missing: {
    label: "Missing values",
    isRare: true,
    each: "number",
    hint: "Numbers that stand for none, such as -999.",
  },
  resamples: {
    label: "Resamples",
    isRare: true,
    hint: "By default up to 1000; 0 for no intervals.",
  },
  confidence: { label: "Confidence", isRare: true, hint: "By default 0.95." },
};

/** The catalogue speaks of JSON's rows, and of options by their names. */
const asHint = (words) =>
  sentence(
    words
      .replace("rows of ", "")
      .replace(/`(\w+)`/g, (_, name) => `“${WORDED[name]?.label ?? name}”`),
  );

/** The options to lay out for a kind of the catalogue, given the user's choices so far. */
export function optionsOf(kind, values) {
  const isCounts = kind.forecasts === "counts";
  const cuts = kind.options.includes("edges") || kind.options.includes("threshold");
  const names = new Set([
    ...kind.options,
    ...(cuts ? ["operator"] : []),
    ...(kind.options.includes("cutoff") ? ["cost_loss"] : []),
    ...(kind.options.includes("classes") && !hasRows(kind.observations) ? ["ordered"] : []),
    ...(isCounts ? [] : ["units", "missing"]),
    "resamples",
    "confidence",
  ]);
  const model = names.has("model") && {
    name: "model",
    label: "Model",
    choices: cards.filter(givesSizes).map(({ name }) => [name, name]),
    hint: "It gives the classes and their columns.",
  };
  const first = [model, ...dataOptions(kind, values, asHint)].filter(Boolean);
  for (const { name } of first) names.delete(name);
  if (model) for (const given of ["classes", "edges"]) names.delete(given);
  const worded = Object.keys(WORDED).filter((name) => names.has(name));
  const others = [...names].filter((name) => !(name in WORDED));
  return [
    ...first,
    ...worded.map((name) => ({ name, ...WORDED[name] })),
    ...others.map((name) => ({ name, label: plain(name) })),
    ...groupOptions(kind),
  ];
}
