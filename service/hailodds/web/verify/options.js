// The options of POST /verify that a kind takes, in the form's words. The service's catalogue says
// which apply, so a new kind needs nothing here, and a new option is a plain text box until worded.

import { cards } from "../shared/models.js";
import { plain, sentence } from "../shared/words.js";

const same = (names) => names.map((name) => [name, name]);

const ARRANGEMENTS = [
  ["", "One system"],
  ["wide", "Several systems, a column each"],
  ["long", "Several systems, named in a column"],
];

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

const hasRows = (shape) => shape === "row" || shape === "outcomes";

/** The catalogue speaks of JSON's rows, and of options by their names. */
const inFormWords = (words) =>
  sentence(
    words
      .replace("rows of ", "")
      .replace(/`(\w+)`/g, (_, name) => `“${WORDED[name]?.label ?? name}”`),
  );

/** An option that names one column, or with `several`, more. A grid's columns are its variables. */
function columnOption(name, subject, { several, noun = "column", ...rest }) {
  return {
    name,
    label: `${subject} ${noun}${several ? "s" : ""}`,
    columns: several ? "several" : "one",
    ...rest,
  };
}

function dataOptions(kind, { arrangement, threshold = "" }) {
  const noun = kind.forecasts === "grid" ? "variable" : "column";
  // With several thresholds, a probability comes for each.
  const several = hasRows(kind.forecasts) || (kind.name === "binary" && threshold.includes(","));
  const described = (words) => noun === "column" && inFormWords(words);
  const byModel = kind.options.includes("model");
  const arrangements = ARRANGEMENTS.filter(([name]) => name !== "wide" || !several);
  const layout = arrangements.some(([name]) => name === arrangement) ? arrangement : "";
  const forecasts = { noun, several, hint: described(kind.forecasts_are) };
  const observations = {
    noun,
    several: hasRows(kind.observations),
    hint: described(kind.observations_are),
  };
  const reference = { noun, several, isRare: true, hint: "A second forecast to compare with." };
  return [
    { name: "arrangement", label: "Systems", choices: arrangements, isPageOnly: true },
    layout === "wide" && columnOption("systems", "System", { ...forecasts, several: true }),
    layout === "long" && { name: "systems", label: "Column of the systems’ names", columns: "one" },
    layout === "long" && {
      name: "on",
      label: "Columns that identify a case",
      columns: "several",
      hint: "Such as the date and the station.",
    },
    layout !== "wide" && !byModel && columnOption("forecasts", "Forecast", forecasts),
    columnOption("observations", "Observation", observations),
    layout && {
      name: "rank_by",
      label: "Rank by",
      isRare: true,
      hint: "A score’s name, such as brier or mae.",
    },
    columnOption("reference", "Reference", reference),
  ];
}

const GROUPS = [
  {
    name: "blocks",
    label: "Resample together by",
    columns: "one",
    hint: "Such as the day, if its cases are not independent.",
  },
  {
    name: "by",
    label: "Strata",
    columns: "several",
    isRare: true,
    hint: "Also score each of their values alone, such as each lead time.",
  },
  { name: "weights", label: "Weights", columns: "one", isRare: true, isName: true },
];

const COUNTS = {
  name: "classes",
  label: "Columns of counts",
  columns: "several",
  hint: "Rows are observed; columns are forecast.",
};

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
    choices: same(
      cards.filter(({ edges, task }) => edges || task === "regression").map(({ name }) => name),
    ),
    hint: "It gives the classes and their columns.",
  };
  const first = [model, ...(isCounts ? [COUNTS] : dataOptions(kind, values))].filter(Boolean);
  for (const { name } of first) names.delete(name);
  if (model) for (const given of ["classes", "edges"]) names.delete(given);
  const worded = Object.keys(WORDED).filter((name) => names.has(name));
  const others = [...names].filter((name) => !(name in WORDED));
  return [
    ...first,
    ...worded.map((name) => ({ name, ...WORDED[name] })),
    ...others.map((name) => ({ name, label: plain(name) })),
    ...(isCounts ? [] : GROUPS),
  ];
}
