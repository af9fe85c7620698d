// The Models view: which bundle to use when, then each bundle's card.

import { byId, el, facts, fill, hint, table } from "../shared/dom.js";
import { cards, defaultName, onModelsChange } from "../shared/models.js";
import { rounded } from "../shared/numbers.js";
import { namedPriors } from "../shared/priors.js";
import { onUnitsChange, unitOf } from "../shared/units.js";
import { classRange, counted, plain, sentence } from "../shared/words.js";
import { scoreTable } from "./scores.js";

const UNSTATED = "not stated"; // what training writes where its user said nothing
const LEADING =
  /^(rpss|significant_auc|auc_significant|calibration_slope|size_bias_mm|size_rmse_mm|misclassification_rate|hamming_loss)$/;

const stated = (text) => text !== UNSTATED && text;
const stack = (main, note) => el("span", { class: "stack" }, main, el("small", {}, note));
const folded = (title, ...content) => el("details", {}, el("summary", {}, title), content);
const pairs = (mapping) =>
  Object.entries(mapping)
    .map((pair) => pair.join(" "))
    .join(", ");

export function startModels({ scores: catalogue }) {
  const show = () => {
    const rank = ({ name, independent_scores }) =>
      name === defaultName ? 2 : Math.sign(independent_scores.length);
    const ordered = cards.toSorted((one, other) => rank(other) - rank(one));
    fill(
      byId("models-view"),
      advice(ordered),
      ordered.map((card) => modelCard(card, catalogue)),
    );
  };
  onModelsChange(show);
  onUnitsChange(show);
  show();
}

function advice(all) {
  const uses = all
    .filter(({ use_when }) => use_when)
    .map(({ name, use_when }) => [name, sentence(use_when)]);
  return (
    uses.length > 0 &&
    el("div", { id: "advice", class: "card" }, el("h2", {}, "Which model and priors?"), facts(uses))
  );
}

function modelCard(card, catalogue) {
  return el(
    "article",
    { class: "card" },
    el(
      "h2",
      {},
      card.name,
      " ",
      card.name === defaultName && el("span", { class: "badge" }, "default"),
    ),
    skill(card, catalogue),
    facts([
      ["Trained on", counted(card.cases, "case")],
      ["Data", stated(card.credit)],
      ["Conditional on", stated(card.conditional_on)],
    ]),
    card.classes.length > 0 && folded("Classes and priors", priors(card)),
    folded(counted(card.predictors.length, "predictor"), predictors(card)),
    folded(
      "How it was built",
      facts([
        ["Family", card.family],
        ["Settings", pairs(card.settings)],
        ["Seed", card.seed],
        ["Libraries", pairs(card.libraries)],
        ["Bundle SHA-256", card.bundle_sha256],
      ]),
    ),
  );
}

/** Scores on independent cases come first, since those are what a user will meet. */
function skill(card, catalogue) {
  const independent = card.independent_scores.map((each) => ({
    ...each,
    heading: stack("Independent cases", `${each.priors} priors`),
    title: `${plain(each.name)} (${each.priors} priors)`,
  }));
  const own = { ...card, heading: stack("Training data", "out of sample"), title: "Training data" };
  const sets = [...independent, own];
  const keys = [...new Set(sets.flatMap(({ scores }) => Object.keys(scores)))];
  const leading = keys.filter((key) => LEADING.test(key));
  const others = keys.filter((key) => !LEADING.test(key));
  return [
    !independent.length &&
      hint("It has no scores on independent cases. Expect less skill on data from another source."),
    leading.length > 0 && scoreTable(`Scores of ${card.name}`, leading, sets, card, catalogue),
    hint("Below each score is its 95 % interval."),
    sets.map(({ title, cases, validation }) =>
      hint(`${title}: ${counted(cases, "case")}. ${sentence(validation)}`),
    ),
    others.length > 0 &&
      folded(
        counted(others.length, "more score"),
        scoreTable(`More scores of ${card.name}`, others, sets, card, catalogue),
      ),
  ];
}

function priors(card) {
  const header = card.classes.map((name, index) => stack(plain(name), classRange(card, index)));
  const row = ({ name, label, shares, source }) => [
    stack(label, source),
    ...card.classes.map((each) =>
      name === "local" ? "varies" : `${(shares[each] * 100).toFixed(1)} %`,
    ),
  ];
  return el(
    "div",
    { class: "scores" },
    table(`Priors of ${card.name}`, ["Priors", ...header], namedPriors(card).map(row)),
  );
}

function predictors(card) {
  const row = (each) => {
    const unit = unitOf(each);
    const range = `${rounded(unit.shown(each.training_minimum))} to ${unit.text(each.training_maximum)}`;
    return [
      stack(each.label, each.description),
      el("code", {}, each.name),
      each.categories?.join(", ") ?? range,
    ];
  };
  return el(
    "div",
    { class: "scores" },
    table(
      `Predictors of ${card.name}`,
      ["Predictor", "In the API", "In training"],
      card.predictors.map(row),
    ),
  );
}
