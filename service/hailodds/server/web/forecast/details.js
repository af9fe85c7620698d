// What lies below one forecast: the what-if, the explanation and the diagram. Under another
// surface, the last two are of the changed sounding.

import { callForJson } from "../shared/api.js";
import { byId, fill } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { Job, TYPING_PAUSE_MS } from "../shared/job.js";
import { fromBundle } from "../shared/models.js";
import { rounded } from "../shared/numbers.js";
import { analogsView, reasonsView } from "../results/explanation.js";
import { isForecast } from "../results/forecast.js";
import { Diagram } from "./diagram.js";
import { SurfaceForm, comparison, inSurfaceWords } from "./what-if.js";

export class Details {
  surface = new SurfaceForm(byId("surface"));
  #diagram = new Diagram();
  #job = new Job(byId("details"));
  #subject;

  constructor() {
    byId("surface").addEventListener("input", () => this.#refresh(TYPING_PAUSE_MS));
    byId("surface-reset").addEventListener("click", () => {
      this.surface.values = null;
      this.#refresh();
    });
  }

  /** `subject` has a `forecast`, its `profile` index, its `card` and the `request` that made it. */
  show(subject, pauseMs) {
    this.#subject = subject;
    byId("what-if").hidden = !subject.forecast.surface;
    this.surface.suggest(subject.forecast.surface);
    this.#refresh(pauseMs);
  }

  /** Mark what is on show as out of date. */
  suspend() {
    this.#job.cancel();
    this.#subject = undefined;
    this.#diagram.suspend();
    byId("details").ariaBusy = true;
  }

  hide() {
    this.#job.cancel();
    this.#subject = undefined;
    byId("what-if").hidden = true;
    this.#empty();
  }

  #empty() {
    byId("details").classList.remove("changed");
    fill(byId("comparison"));
    byId("why-card").hidden = byId("analogs-card").hidden = true;
    this.#diagram.follow(undefined);
  }

  #refresh(pauseMs) {
    byId("surface-reset").disabled = this.surface.isEmpty;
    if (!this.#subject) return;
    const { request, profile, forecast, card } = this.#subject;
    if (forecast.status === "missing" || forecast.status === "high_ground") return this.hide();
    let asked;
    this.#diagram.suspend();
    const work = (signal) => {
      if (!request.file) {
        const json = { ...request.json, explain: true };
        return fromBundle(card, callForJson("predict", { json, signal }));
      }
      asked = { ...request, query: { ...request.query, profile, surface: this.surface.read() } };
      const query = { ...asked.query, explain: true };
      return fromBundle(card, callForJson("predict/sounding", { ...asked, query, signal }));
    };
    this.#job.run(work, {
      pauseMs,
      done: ({ forecasts: [explained] }) => this.#explain(explained, asked),
      failed: (problems) => this.#failed(problems),
    });
  }

  #explain(explained, asked) {
    const { request, forecast, card } = this.#subject;
    const isChanged = Boolean(asked?.query.surface);
    const changes = Object.values(asked?.query.surface ?? {}).map((value) => rounded(value, 3));
    const values = explained.predictors ?? request.json?.cases[0];
    const reasons = reasonsView(explained, values, card);
    const hasAnalogs = isForecast(explained) && explained.analogs?.length > 0;
    this.#clearErrors();
    fill(byId("comparison"), isChanged && comparison(forecast, explained, card));
    fill(byId("why"), reasons);
    fill(byId("analogs"), hasAnalogs && analogsView(explained.analogs, values, card));
    byId("why-card").hidden = !reasons.length;
    byId("analogs-card").hidden = !hasAnalogs;
    byId("details").classList.toggle("changed", isChanged);
    this.#diagram.follow(asked, [forecast.time, isChanged && "what-if", ...changes]);
  }

  #clearErrors() {
    for (const id of ["what-if", "why-card"]) clearErrors(byId(id));
  }

  #failed(problems) {
    this.#clearErrors();
    this.#empty();
    if (this.#subject.request.file && !this.surface.isEmpty) {
      const within = byId("what-if");
      return showErrors(problems, byId("surface-error"), { within, reword: inSurfaceWords });
    }
    fill(byId("why"));
    byId("why-card").hidden = false;
    showErrors(problems, byId("why-error"));
  }
}
