// The forecast at one point of the map, which is clicked or typed. It is always of the map's time.

import { byId, el, fill, folded } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { Job } from "../shared/job.js";
import { positionFields } from "../shared/position.js";
import { readAll, valuesOf } from "../shared/quantity.js";
import { nameOf, position } from "../shared/words.js";
import { reasonsView } from "../results/explanation.js";
import { forecastView, summary, warningsOf } from "../results/forecast.js";
import { danger, peakOf, showSeries } from "../results/series.js";
import { positionAt, sharesAt } from "./picture.js";

/** How to read a map's field from a forecast, if forecasts have it. */
export function readerOf(field, { classes, units, exceed_mm = [] }) {
  if (!field) return danger;
  if (field in units) return (each) => each.predictors?.[field];
  const name = classes.find((each) => [`p_${each}`, `p_class_${each}`].includes(field));
  if (name) return (each) => each.probabilities?.[name];
  const size = exceed_mm.findIndex((mm) => field === `p_exceed_${mm}_mm`);
  if (size >= 0) return (each) => each.p_exceed?.[size];
  if (/_mm$|^p_/.test(field)) return (each) => each[field];
}

/** The options under which a place's forecasts, at all times, agree with the map's. */
export function asMapped({ query: { daily, members, field }, reply }) {
  const reduced = reply.members.length > 1 ? (members ?? "mean") : undefined;
  return { daily, members: reduced, field: members === "max" ? field : undefined };
}

export class Point {
  #box = byId("point-card");
  #job = new Job(byId("point-answer"));
  #fields = positionFields("point");
  #map; // the `run`, `query`, `reply` and `card` of the map on show
  #series; // the forecasts that are charted, and how to `mark` one
  #chooseTime;

  constructor(chooseTime) {
    this.#chooseTime = chooseTime;
    fill(
      byId("point-fields"),
      this.#fields.map(({ node }) => node),
    );
    byId("point-form").addEventListener("submit", () => this.#forecast(byId("point-answer")));
    byId("point-form").addEventListener("input", () => this.#clear());
    byId("map-image").addEventListener("click", (event) => this.#clicked(event));
  }

  get at() {
    return valuesOf(this.#fields);
  }

  set at(values) {
    for (const each of this.#fields) each.value = values?.[each.name];
  }

  /** The marked position, with a longitude in the frame's own range. */
  get marked() {
    const shares = sharesAt(this.#map.reply.map, this.at);
    return shares && positionAt(this.#map.reply.map, ...shares);
  }

  follow(map) {
    this.#map = map;
    this.#box.hidden = !map;
    if (map && this.marked) return this.#forecast();
    if (map) this.at = null;
    this.#clear();
  }

  /** Chart afresh, as after a change of units. */
  forgetChart() {
    this.#series = undefined;
  }

  #clear() {
    this.#job.cancel();
    this.forgetChart();
    clearErrors(this.#box);
    for (const id of ["point-series", "point-result", "point-summary"]) fill(byId(id));
    byId("marker").hidden = true;
  }

  #clicked({ clientX, clientY, currentTarget }) {
    const { x, y, width, height } = currentTarget.getBoundingClientRect();
    const at = positionAt(this.#map.reply.map, (clientX - x) / width, (clientY - y) / height);
    const hundredths = (degrees) => Math.round(degrees * 100) / 100;
    this.at = {
      latitude: hundredths(at.latitude),
      longitude: hundredths(at.longitude > 180 ? at.longitude - 360 : at.longitude),
    };
    this.#forecast(byId("point-summary"));
  }

  #mark(at) {
    const shares = sharesAt(this.#map.reply.map, at);
    const [left, top] = (shares ?? []).map((share) => `${share * 100}%`);
    Object.assign(byId("marker").style, { left, top });
    byId("marker").hidden = !shares;
  }

  /** If the user has asked for it, `answer` is brought into sight. */
  #forecast(answer) {
    const map = this.#map;
    const work = async (signal) => {
      const at = readAll(this.#fields);
      const query = { ...asMapped(map), region: map.query.region, at: Object.values(at) };
      this.#mark(at);
      const ask = (explain) => map.run.ask({ ...query, explain }, { signal });
      if (query.members === "mean" || !map.card.predictors.length) return ask();
      // The service explains neither a stored mean of members, nor very many times.
      return ask(true).catch((error) =>
        error.status === 413 || error.errors?.[0].field === "explain"
          ? ask()
          : Promise.reject(error),
      );
    };
    const bringIntoSight = () => answer?.scrollIntoView({ block: "nearest" });
    clearErrors(this.#box);
    this.#job.run(work, {
      done: (reply) => {
        this.#show(reply);
        bringIntoSight();
      },
      failed: (problems) => {
        this.#clear();
        const slot = showErrors(problems, byId("point-error"), { within: this.#box });
        fill(byId("point-summary"), slot.firstChild.textContent);
        bringIntoSight();
      },
    });
  }

  #show(reply) {
    const { forecasts } = reply;
    const { card, query } = this.#map;
    const chosen = query.time
      ? forecasts.findIndex(({ time }) => time === query.time)
      : peakOf(forecasts, readerOf(query.field, reply));
    const forecast = forecasts[chosen];
    if (this.#series?.forecasts !== forecasts) {
      const choose = (index) => this.#chooseTime(forecasts[index].time);
      const noun = reply.daily == null ? "time" : "day";
      const mark = showSeries(byId("point-series"), forecasts, card, { choose, noun });
      this.#series = { forecasts, mark };
    }
    const reasons = reasonsView(forecast, forecast.predictors, card);
    this.#series.mark(chosen);
    this.#mark(forecast);
    fill(
      byId("point-result"),
      forecastView(reply, forecast, card),
      reasons.length > 0 && folded("Why", reasons),
    );
    fill(
      byId("point-summary"),
      el("strong", {}, [position(forecast), nameOf(forecast)].filter(Boolean).join(", ")),
      summary(forecast, card),
      warningsOf(forecast).length > 0 && " See its warnings below.",
    );
  }
}
