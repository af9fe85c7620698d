// The Forecast view: a sounding or typed predictors, a model and priors give a forecast.

import { callForJson, exampleFile } from "../shared/api.js";
import { byId, fill, reveal } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { Job, TYPING_PAUSE_MS } from "../shared/job.js";
import { remember } from "../shared/memory.js";
import { fromBundle, onModelsChange } from "../shared/models.js";
import { onUnitsChange } from "../shared/units.js";
import { inPageWords } from "../shared/words.js";
import { forecastView, summary } from "../results/forecast.js";
import { largest, showSeries } from "../results/series.js";
import { Details } from "./details.js";
import { Inputs } from "./inputs.js";

export function startForecast() {
  const [view, outcome] = [byId("forecast-view"), byId("outcome")];
  const job = new Job(outcome);
  const details = new Details();
  const inputs = new Inputs({ changed: () => refresh(TYPING_PAUSE_MS), received });
  let shown; // the reply on show, with its request
  let profile; // the user's choice among a file's profiles

  /** Forecast again, unless the user is still filling in the form. */
  function refresh(pauseMs) {
    if (inputs.isComplete) return forecast({ pauseMs });
    job.cancel();
    clear();
  }

  /** With `isAsked`, the user has pressed something, and the answer is brought into sight. */
  function forecast({ pauseMs, isAsked = false }) {
    const work = async (signal) => {
      const request = inputs.read();
      const path = request.file ? "predict/sounding" : "predict";
      const reply = await fromBundle(inputs.card, callForJson(path, { ...request, signal }));
      return { request, reply };
    };
    shown = undefined;
    details.suspend();
    job.run(work, {
      pauseMs,
      done: (answer) => {
        shown = answer;
        show();
        if (isAsked) reveal(outcome);
      },
      failed: (problems) => {
        const slot = failed(problems);
        if (isAsked) reveal(slot.closest(".field") ?? slot);
      },
    });
  }

  /** A forecast never stays on show beside inputs that it was not made from. */
  function clear() {
    shown = undefined;
    clearErrors(view);
    details.hide();
    for (const id of ["series", "result", "announcement"]) fill(byId(id));
    outcome.classList.remove("answered");
    byId("sounding-field").ariaBusy = false;
  }

  function show() {
    if (!shown) return;
    const { reply, request } = shown;
    const { card } = inputs;
    const showProfile = (index, pauseMs) => {
      const chosen = reply.forecasts[index];
      if (request.file) inputs.setPredictors(chosen.predictors, chosen);
      inputs.priors.showInForce(chosen.priors ?? reply.priors);
      fill(byId("result"), forecastView(reply, chosen, card));
      byId("announcement").textContent = summary(chosen, card);
      details.show({ request, card, forecast: chosen, profile: index }, pauseMs);
    };
    const chosen = request.file ? (profile ?? largest(reply.forecasts)) : 0;
    const choose = (index) => showProfile((profile = index), TYPING_PAUSE_MS);
    clearErrors(view);
    outcome.classList.add("answered");
    byId("sounding-field").ariaBusy = false;
    showSeries(byId("series"), reply.forecasts, card, { chosen, choose });
    showProfile(chosen);
  }

  function failed({ errors }) {
    const { file } = inputs.zone;
    clear();
    // There is one case, so its row number would say nothing.
    const problems = { errors: errors.map((error) => ({ ...error, index: null })) };
    const slots = view.querySelectorAll(file ? "#source [data-error]" : "[data-error]");
    const fallback = byId(file ? "sounding-error" : "predictors-error");
    return showErrors(problems, fallback, {
      slots,
      reword: (text) => inPageWords(text, inputs.card),
    });
  }

  function received() {
    profile = undefined;
    details.surface.values = null;
    clear();
    byId("sounding-field").ariaBusy = true;
    forecast({ isAsked: true });
  }

  function loadExample() {
    if (!inputs.card.takes_soundings) {
      inputs.setPredictors(inputs.card.example);
      return forecast({ isAsked: true });
    }
    clear();
    job.run((signal) => exampleFile("sounding.txt", signal), {
      done: (file) => inputs.zone.take(file),
      failed: (problems) => showErrors(problems, byId("sounding-error")),
    });
  }

  function useModel() {
    clear();
    inputs.useModel();
    refresh();
  }

  byId("model").addEventListener("change", useModel);
  byId("forecast-example").addEventListener("click", loadExample);
  byId("predictors-form").addEventListener("submit", () => forecast({ isAsked: true }));
  onModelsChange(useModel);
  onUnitsChange(() => (shown ? show() : refresh()));
  // The summary floats while the result is out of sight, as it is beside a phone's keyboard.
  new IntersectionObserver((entries) =>
    byId("announcement").classList.toggle("floating", !entries.at(-1).isIntersecting),
  ).observe(byId("result"));

  const state = () => ({ inputs: inputs.state, surface: details.surface.values, profile });
  const saved = remember("forecast", state);
  if (!saved) return useModel();
  [inputs.state, details.surface.values, profile] = [saved.inputs, saved.surface, saved.profile];
  refresh();
}
