// The Models view: which bundle to use when, then each bundle's card.

import { byId, el, facts, fill, folded, hint, stack, table } from "../shared/dom.js";
import { cards, defaultName, onModelsChange } from "../shared/models.js";

import { namedPriors } from "../shared/priors.js";
import { onUnitsChange } from "../shared/units.js";
import { classRange, counted, plain, sentence, capitalised } from "../shared/words.js";
import { valueText } from "../results/explanation.js";
import { scoreTable } from "./scores.js";

const UNSTATED = "not stated"; // what training writes where its user said nothing
const MAX_LEADING = 6;

const chiefScores = ({ classes }) => [
  "rpss",
  "severe_hail_auc",
  "severe_hail_brier_skill",
  `auc_${classes.at(-1)}`,
  "significant_auc",
  "calibration_slope",
  "size_bias_mm",
  "size_rmse_mm",
];
const stated = (text) => text !== UNSTATED && text;
const pairs = (mapping) =>
  Object.entries(mapping)
    .map((pair) => pair.join(" "))
    .join(", ");

export function startModels({ scores: catalogue }) {
  const show = () => {
    const rank = ({ name, independent_scores }) =>
      name === defaultName ? Infinity : (independent_scores[0]?.scores.rpss?.value ?? -1e9);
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
      [
        "Chance of",
        card.occurrence && `${card.occurrence.event}, given ${card.occurrence.conditional_on}`,
      ],
      [card.occurrence ? "Sizes assume" : "Conditional on", stated(card.conditional_on)],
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
  const others = card.independent_scores.map((each) => {
    const isFitted = each.validation.includes("cross-validation");
    const title = capitalised(isFitted ? each.name : `Independent ${each.name}`);
    return {
      ...each,
      isFitted,
      title,
      heading: [title.replace(/, mostly.*/, ""), `${each.priors} priors`],
    };
  });
  const own = { ...card, title: "Training data", heading: ["Training data", "out of sample"] };
  const isRepeated = others.some(({ validation }) => validation === card.validation);
  const group = (isFitted) => others.filter((each) => each.isFitted === isFitted);
  const sets = [...group(false), ...(isRepeated ? [] : [own]), ...group(true)];
  const methods = sets.map(({ title, cases, validation }) =>
    sentence(`${title} (${counted(cases, "case")}): ${validation}`),
  );
  const keys = [...new Set(sets.flatMap(({ scores }) => Object.keys(scores)))];
  const chief = chiefScores(card).filter((key) => keys.includes(key));
  const leading = chief.length > 1 ? chief : keys.slice(0, MAX_LEADING);
  const rest = keys.filter((key) => !leading.includes(key));
  return [
    !others.length &&
      hint("It has no scores on independent cases. Expect less skill on data from another source."),
    leading.length > 0 && scoreTable(`Scores of ${card.name}`, leading, sets, card, catalogue),
    hint("Below each score is its 95 % interval."),
    [...new Set(methods)].map((text) => hint(text)),
    rest.length > 0 &&
      folded(
        counted(rest.length, "more score"),
        scoreTable(`More scores of ${card.name}`, rest, sets, card, catalogue),
      ),
  ];
}

function priors(card) {
  const header = card.classes.map((name, index) => stack(plain(name), classRange(card, index)));
  const row = ({ name, label, shares, source }) => [
    stack(label, source),
    ...card.classes.map((each) =>
      name === "local" || (!name && card.local_by_default)
        ? "varies"
        : `${(shares[each] * 100).toFixed(1)} %`,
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
    const range = [each.training_minimum, each.training_maximum]
      .map((value) => valueText(each, value))
      .join(" to ");
    return [
      stack([each.label, each.optional && " (optional)"], each.description),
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
