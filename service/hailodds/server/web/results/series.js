// The forecasts of many profiles, such as a BUFKIT file's hours, as a time series.

import { el, fill, folded, hint, table } from "../shared/dom.js";
import { percent } from "../shared/numbers.js";
import { SIZE, sizeText } from "../shared/units.js";
import { capitalised, counted, inPageWords, nameOf, plain } from "../shared/words.js";
import { chart, timeAxis } from "./chart.js";
import { chanceTexts, givesSizes, isForecast, warningsOf } from "./forecast.js";

/** What a peak is judged by, as in the service's maps and days. */
export const danger = ({ p_severe_hail, expected_size_mm, probabilities }) =>
  p_severe_hail ?? expected_size_mm ?? Object.values(probabilities ?? {}).at(-1);

/** The index of the first forecast of which `read` gives the most, or else of the most CAPE. */
export function peakOf(forecasts, read = danger) {
  const values = forecasts.map((each) => read(each) ?? (each.predictors?.mucape ?? 0) - 1e9);
  return values.indexOf(Math.max(...values));
}

/**
 * Draw into `container`. `choose` is called with the index of each forecast that is picked. Returns
 * the function that marks one.
 */
export function showSeries(container, forecasts, card, { choose, noun = "profile" }) {
  fill(container);
  if (forecasts.length < 2) return () => {};
  const title = capitalised(noun);
  const names = forecasts.map((forecast, index) => nameOf(forecast) || `${title} ${index + 1}`);
  const axis = timeAxis(
    forecasts.map(({ time }) => time),
    container.clientWidth || 600,
  );
  const slider = el("input", { type: "range", max: forecasts.length - 1 });
  const mark = (index) => {
    slider.value = index;
    slider.setAttribute("aria-valuetext", names[index]);
    for (const cursor of container.querySelectorAll(".cursor")) {
      cursor.setAttribute("transform", `translate(${axis.places[index]})`);
    }
  };
  const pick = (index) => {
    mark(index);
    choose(index);
  };
  slider.addEventListener("input", () => pick(slider.valueAsNumber));
  const stable = forecasts.filter(({ status }) => status === "stable").length;
  const answered = forecasts.some(isForecast);
  fill(
    container,
    el("h2", {}, counted(forecasts.length, noun), stable === forecasts.length && ", all stable"),
    answered && charts(forecasts, card, axis, pick),
    el("label", { class: "slider" }, `${title} shown`, slider),
    answered && folded("As a table", forecastTable(title, forecasts, names, card)),
  );
  return mark;
}

function charts(forecasts, card, axis, pick) {
  const along = (read) => forecasts.map((each) => (isForecast(each) ? read(each) : null));
  const sizes = (name) => along((each) => SIZE.shown(each[name]));
  const chance = (name, read) => ({ name, values: along((each) => read(each) * 100) });
  const chances = [
    ...card.classes.map((name) => chance(plain(name), (each) => each.probabilities[name])),
    ...(givesSizes(card) ? [chance("Significant", (each) => each.p_significant)] : []),
  ];
  const shaded = forecasts.map(({ status }) => status === "stable");
  const open = along((each) => warningsOf(each).length > 0);
  const count = (flags) => `${flags.filter(Boolean).length} of ${forecasts.length}`;
  const [lows, highs] = [sizes("size_low_mm"), sizes("size_high_mm")];
  const step = SIZE.isOther ? 1 : 20;
  const severe = along((each) => each.p_severe_hail * 100);
  const given = card.occurrence ? " if severe hail falls" : "";
  return [
    card.occurrence &&
      chart("Chance of severe hail given a storm, %", axis, {
        top: 20 * Math.ceil(Math.max(40, ...severe) / 20),
        lines: [{ values: severe }],
        shaded,
        open,
        pick,
      }),
    givesSizes(card) &&
      chart(`Expected size and its range${given}, ${SIZE.name}`, axis, {
        top: step * Math.ceil(Math.max(step, ...highs) / step),
        lines: [{ values: sizes("expected_size_mm") }],
        ranges: lows.map((low, index) => [low, highs[index]]),
        shaded,
        open,
        pick,
      }),
    chart(`Chance${given}, %`, axis, { top: 100, lines: chances, shaded, open, pick }),
    hint(
      shaded.includes(true) && `Grey: stable air, ${count(shaded)}. `,
      open.includes(true) && `Open circles: with warnings, ${count(open)}.`,
    ),
  ];
}

/** A row for each forecast. `title` says what their `names` are. */
export function forecastTable(title, forecasts, names, card) {
  const header = [
    ...(card.occurrence ? ["Severe hail"] : []),
    ...(givesSizes(card)
      ? [card.occurrence ? "Size if it falls" : "Size", "Range", "Significant"]
      : []),
    ...card.classes.map(plain),
  ];
  const sizes = (each) => [
    sizeText(each.expected_size_mm),
    sizeText([each.size_low_mm, each.size_high_mm]),
    percent(each.p_significant),
  ];
  const figures = (each) => [
    ...(card.occurrence ? [percent(each.p_severe_hail)] : []),
    ...(givesSizes(card) ? sizes(each) : []),
    ...chanceTexts(each, card),
  ];
  const rows = forecasts.map((each, at) => [
    names[at],
    ...(isForecast(each) ? figures(each) : header.map(() => "–")),
    each.status === "stable" ? "Stable" : inPageWords(warningsOf(each).join("; "), card),
  ]);
  return table(`Every ${title.toLowerCase()}`, [title, ...header, "Notes"], rows);
}
