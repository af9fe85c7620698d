// One forecast, as figures and bars.

import { el, facts, hint, warningList } from "../shared/dom.js";
import { percent, percentages, rounded } from "../shared/numbers.js";
import { SIZE, sizeText } from "../shared/units.js";
import { classRange, inPageWords, nameOf, plain, position, sentence } from "../shared/words.js";

/** The sizes whose chances are always shown, in mm, and what each is known as. */
export const LIMITS = new Map([
  [20, ["2 cm", "Europe: large"]],
  [25.4, ["1 in", "US: warning limit"]],
  [50, ["5 cm", "Europe: very large"]],
]);

const REASONS = {
  stable: "This air supports no storm, so there is no hail to size.",
  high_ground: "There is no forecast: the ground here is too high.",
  missing: "There is no forecast: something that it needs is missing.",
};

export const givesSizes = ({ edges, task }) => Boolean(edges) || task === "regression";
export const isForecast = ({ status }) => status === "ok";
export const whyNone = ({ status }) => REASONS[status];

/** Without the routine `notes`. In stable air, every warning would say the same thing. */
export const warningsOf = ({ status, warnings, notes = [] }) =>
  status === "stable" ? [] : warnings.filter((text) => !notes.includes(text));

/** Each class's chance, as text. Those of classes that exclude each other add up to 100 %. */
export function chanceTexts({ probabilities }, { classes, task }) {
  const shares = classes.map((name) => probabilities[name]);
  return task === "classes" ? percentages(shares) : shares.map(percent);
}

export function summary(forecast, card) {
  if (!isForecast(forecast)) return whyNone(forecast);
  const chances = chanceTexts(forecast, card);
  const hasChance = forecast.p_severe_hail != null;
  const chance = (name) => `${plain(name)} ${chances[card.classes.indexOf(name)]}`;
  return [
    hasChance && `Chance of severe hail ${percent(forecast.p_severe_hail)}, given a storm.`,
    givesSizes(card) &&
      `Expected size ${sizeText(forecast.expected_size_mm)}${hasChance ? ", if it falls" : ""}.`,
    card.task === "classes" && !hasChance && `Most likely: ${chance(forecast.most_likely)}.`,
    card.task === "multilabel" && `${card.classes.map(chance).join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function forecastView(reply, forecast, card) {
  const heading = el(
    "h2",
    {},
    forecast.hours_covered != null && "Day from ",
    nameOf(forecast) || "Forecast",
    " ",
    el("small", { class: "place" }, position(forecast)),
  );
  const words = (text) => sentence(inPageWords(text, card));
  const warnings = warningList([...(reply.warnings ?? []), ...warningsOf(forecast)].map(words));
  if (!isForecast(forecast))
    return [heading, el("p", { class: "verdict" }, whyNone(forecast)), warnings];
  const priors = forecast.priors ?? reply.priors;
  const shares = card.classes.map((name) => `${plain(name)} ${rounded(priors[name] * 100, 3)} %`);
  return [
    heading,
    reply.occurrence && occurrence(forecast, reply.occurrence, card),
    forecast.peak_hour != null &&
      hint(`These are of the day’s most dangerous hour, ${rounded(forecast.peak_hour, 3)} UTC.`),
    warnings,
    givesSizes(card) && [
      isGivenHail(reply) && el("h3", {}, "If severe hail falls"),
      sizes(forecast),
    ],
    card.classes.length > 0 && classBars(forecast, priors, card),
    forecast.p_exceed && exceedances(reply.exceed_mm, forecast.p_exceed),
    facts([
      [reply.occurrence ? "Sizes assume" : "Conditional on", reply.conditional_on],
      ["Priors", shares.length > 0 && `${shares.join(", ")}. Source: ${reply.priors_source}`],
      ["Model", `${reply.model}, bundle ${reply.bundle_sha256.slice(0, 12)}`],
    ]),
    forecast.notes?.length > 0 &&
      el(
        "details",
        { class: "notes" },
        el("summary", {}, "How the sounding was read"),
        forecast.notes.map((text) => hint(sentence(text))),
      ),
  ];
}

const tile = (name, label, figure, note) =>
  el(
    "div",
    { class: "tile" },
    el("span", {}, label),
    el("strong", { class: name }, figure),
    el("span", {}, note),
  );

const isGivenHail = ({ conditional_on }) => conditional_on.includes("severe hail");

function occurrence({ p_severe_hail }, { event, conditional_on }, card) {
  const condition =
    conditional_on === "a thunderstorm" ? "if a thunderstorm occurs" : `given ${conditional_on}`;
  const usual = card.occurrence?.frequency;
  return el(
    "div",
    { class: "occurrence" },
    el("strong", { class: "severe" }, percent(p_severe_hail)),
    el("b", {}, `Chance of severe hail, ${condition}`),
    el("span", {}, sentence(event), usual != null && ` The average is ${percent(usual)}.`),
  );
}

function sizes({ expected_size_mm: mean, size_low_mm: low, size_high_mm: high, p_significant }) {
  const both = (sizesMm) => [sizeText(sizesMm), sizeText(sizesMm, !SIZE.isOther)];
  return el(
    "div",
    { class: "tiles" },
    tile("expected-size", "Expected size", ...both(mean)),
    tile("size-range", "10th to 90th percentile", ...both([low, high])),
    tile("significant", "Significant hail", percent(p_significant), "2 in (50.8 mm) or more"),
  );
}

function exceedances(sizesMm, chances) {
  const each = (sizeMm, index) => {
    const [size, note] = LIMITS.get(sizeMm) ?? [SIZE.text(sizeMm), "Your size"];
    return tile("exceed", `${size} or more`, percent(chances[index]), note);
  };
  return el("div", { class: "tiles minor" }, sizesMm.map(each));
}

function classBars(forecast, priors, card) {
  const texts = chanceTexts(forecast, card);
  const bar = (name, index) =>
    el(
      "li",
      { class: name === forecast.most_likely && "likeliest" },
      el("span", { class: "bar-name" }, plain(name), el("small", {}, classRange(card, index))),
      el(
        "span",
        { class: "track" },
        el("span", { class: "level", style: `width: ${forecast.probabilities[name] * 100}%` }),
        el("span", { class: "tick", style: `left: ${priors[name] * 100}%` }),
      ),
      el("strong", {}, texts[index]),
    );
  const title =
    card.task === "classes" ? "Chance of each class" : "Chance of each label; several may occur";
  return [
    el("h3", {}, title, " ", el("small", {}, "(the tick is its prior)")),
    el("ul", { class: "bars classes" }, card.classes.map(bar)),
  ];
}
