// A card's scores in words: what each measures, and which way is better.

import { el, stack, table } from "../shared/dom.js";
import { fixed } from "../shared/numbers.js";
import { plain } from "../shared/words.js";

// What a card's scores mean, for a reader who is no verification scientist.
const MEANINGS = {
  rpss: "The gain on always forecasting the usual chances; 0 is none",
  rps: "The squared error of the chances, with near misses counting less",
  auc: "How often a case with the event outranks one without; 0.5 is a coin toss",
  brier: "The squared error of the chance",
  brier_skill: "The gain on always forecasting the usual chance; 0 is none",
  log_score: "The surprise at what happened",
  misclassification_rate: "Taking the most likely answer as the forecast",
  precision: "The share of forecasts of a class that came true",
  recall: "The share of a class’s cases that were forecast",
  f1: "Precision and recall in one figure",
  bias: "Below 0, the forecasts are too small",
  mae: "The average miss",
  rmse: "The typical miss, with large ones counting more",
  calibration_slope: "Below 1, the chances are too sharp",
};
const BEYOND_THE_CATALOGUE = { calibration_slope: { label: "Calibration slope", perfect: "1" } };

/** The catalogue's score behind a card's name, such as rmse in size_rmse_mm, and what it is of. */
function parsed(key, { classes }, catalogue) {
  const [, name, priors] = key.match(/^(.*?)(?:_under_(\w+)_priors)?$/);
  const readings = [
    [name],
    [name.match(/^size_(\w+?)(_mm)?$/)?.[1], name.endsWith("_mm") ? "size, mm" : "size"],
    [
      name.match(/^significant_(\w+)$/)?.[1] ?? name.match(/^(\w+)_significant$/)?.[1],
      "2 in or more",
    ],
    [name.match(/^severe_hail_(\w+)$/)?.[1], "chance of severe hail"],
    ...classes
      .filter((each) => name.endsWith(`_${each}`))
      .map((each) => [name.slice(0, -each.length - 1), plain(each)]),
  ];
  const [score, subject] = readings.find(([each]) => each in catalogue) ?? [name];
  return { score, subject, priors };
}

function scoreWords(key, card, catalogue) {
  const known = { ...BEYOND_THE_CATALOGUE, ...catalogue };
  const { score, subject, priors } = parsed(key, card, known);
  const { label = plain(score), formula, better, perfect } = known[score] ?? {};
  const meaning = MEANINGS[score.replace(/_m[ai]cro$/, "")] ?? formula;
  const direction = better ? `${plain(better)} is better` : perfect != null && `Best at ${perfect}`;
  return {
    label: [label, subject && ` (${subject})`, priors && `, ${priors} priors`]
      .filter(Boolean)
      .join(""),
    note: [direction, meaning].filter(Boolean).join(". "),
  };
}

/** A value, with its interval below it so that no screen is too narrow for both. */
function estimate(score, key) {
  if (!score) return "–";
  const write = (value) => fixed(value, key.includes("_mm") ? 1 : 2);
  const { value, low, high } = score;
  if (value == null) return "undefined";
  const interval = low != null && high != null && `${write(low)} to ${write(high)}`;
  return stack(el("strong", {}, write(value)), interval);
}

/** A row for each of `keys`, and a column for each of `sets`, which have a `heading` and `scores`. */
export function scoreTable(title, keys, sets, card, catalogue) {
  const row = (key) => {
    const { label, note } = scoreWords(key, card, catalogue);
    return [stack(label, note), ...sets.map(({ scores }) => estimate(scores[key], key))];
  };
  return el(
    "div",
    { class: "scores" },
    table(title, ["Score", ...sets.map(({ heading }) => stack(...heading))], keys.map(row)),
  );
}
