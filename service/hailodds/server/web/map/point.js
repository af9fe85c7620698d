// The forecast at one point of the map, which is clicked or typed.

import { callForJson } from "../shared/api.js";
import { byId, fill, reveal } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { Job } from "../shared/job.js";
import { fromBundle } from "../shared/models.js";
import { readAll, valuesOf } from "../shared/quantity.js";
import { onUnitsChange } from "../shared/units.js";
import { reasonsView } from "../results/explanation.js";
import { LIMITS, forecastView, givesSizes } from "../results/forecast.js";
import { largest, showSeries } from "../results/series.js";
import { positionFields } from "../shared/position.js";

const between = (value, [from, to], [start, end]) =>
  start + ((value - from) / (to - from)) * (end - start);

export class Point {
  #box = byId("point-card");
  #job = new Job(byId("point-answer"));
  #fields = positionFields("point");
  #map; // its request, its model's card, and its frame
  #reply;

  constructor() {
    fill(
      byId("point-fields"),
      this.#fields.map(({ node }) => node),
    );
    byId("point-form").addEventListener("submit", () => this.#forecast({ isAsked: true }));
    byId("point-form").addEventListener("input", () => this.#clear());
    byId("map-image").addEventListener("click", (event) => this.#clicked(event));
    onUnitsChange(() => this.showTime());
  }

  get at() {
    return valuesOf(this.#fields);
  }

  set at(values) {
    for (const each of this.#fields) each.value = values?.[each.name];
  }

  forget() {
    this.at = null;
  }

  follow(map) {
    this.#map = map;
    this.#box.hidden = !map;
    this.#clear();
    if (map && !this.#fields.some(({ isEmpty }) => isEmpty)) this.#forecast({});
  }

  /** Show the time that the map does, or if that shows them all, the one of the largest hail. */
  showTime() {
    if (!this.#reply) return;
    const { forecasts } = this.#reply;
    const { card } = this.#map;
    const mapped = forecasts.findIndex(({ time }) => time === byId("map-time").value);
    const chosen = mapped < 0 ? largest(forecasts) : mapped;
    const choose = (index) => {
      const forecast = forecasts[index];
      const reasons = reasonsView(forecast, forecast.predictors, card);
      fill(byId("point-result"), forecastView(this.#reply, forecast, card), reasons);
    };
    showSeries(byId("point-series"), forecasts, card, { chosen, choose });
    choose(chosen);
  }

  #clear() {
    this.#job.cancel();
    this.#reply = undefined;
    clearErrors(this.#box);
    for (const id of ["point-series", "point-result"]) fill(byId(id));
    byId("marker").hidden = true;
  }

  #clicked({ clientX, clientY, target }) {
    const { left, right, top, bottom, west, east, north, south } = this.#map.frame;
    const { x, y, width, height } = target.getBoundingClientRect();
    const [across, down] = [(clientX - x) / width, (clientY - y) / height];
    if (across < left || across > right || down < top || down > bottom) return;
    const hundredths = (degrees) => Math.round(degrees * 100) / 100;
    this.at = {
      latitude: hundredths(between(down, [top, bottom], [north, south])),
      longitude: hundredths(between(across, [left, right], [west, east])),
    };
    this.#forecast({ isAsked: true });
  }

  #mark({ latitude, longitude }) {
    const { left, right, top, bottom, west, east, north, south } = this.#map.frame;
    const eastOfEdge = (((longitude - west) % 360) + 360) % 360;
    const across = between(eastOfEdge, [0, east - west], [left, right]);
    const down = between(latitude, [north, south], [top, bottom]);
    Object.assign(byId("marker").style, { left: `${across * 100}%`, top: `${down * 100}%` });
    byId("marker").hidden = across > right || down < top || down > bottom;
  }

  #forecast({ isAsked }) {
    const { request, card } = this.#map;
    const work = (signal) => {
      const at = readAll(this.#fields);
      const exceed_mm = givesSizes(card) ? [...LIMITS.keys()] : null;
      const query = { ...request.query, exceed_mm, at: [at.latitude, at.longitude] };
      this.#mark(at);
      const ask = (explain) =>
        callForJson("predict/grid", { ...request, query: { ...query, explain }, signal });
      // A file may have more times and members than the service will explain at once.
      const reply = ask(true).catch((error) =>
        error.status === 413 ? ask(false) : Promise.reject(error),
      );
      return fromBundle(card, reply);
    };
    this.#clear();
    this.#job.run(work, {
      done: (reply) => {
        this.#reply = reply;
        this.#mark(reply.forecasts[0]);
        this.showTime();
        if (isAsked) reveal(this.#box);
      },
      failed: (problems) => {
        showErrors(problems, byId("point-error"), {
          slots: this.#box.querySelectorAll("[data-error]"),
        });
        if (isAsked) reveal(this.#box);
      },
    });
  }
}
