// The Forecast view: a sounding or typed predictors, a model and priors give a forecast.

import { callForJson, exampleFile } from "../shared/api.js";
import { byId, fill, reveal } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { Job, TYPING_PAUSE_MS } from "../shared/job.js";
import { remember } from "../shared/memory.js";
import { fromBundle, onModelsChange } from "../shared/models.js";
import { withdraw } from "../shared/notices.js";
import { onUnitsChange } from "../shared/units.js";
import { inPageWords } from "../shared/words.js";
import { forecastView, summary } from "../results/forecast.js";
import { peakOf, showSeries } from "../results/series.js";
import { Details } from "./details.js";
import { Inputs } from "./inputs.js";

export function startForecast() {
  const [view, outcome] = [byId("forecast-view"), byId("outcome")];
  const job = new Job(outcome);
  const details = new Details();
  const inputs = new Inputs({ changed: () => refresh(TYPING_PAUSE_MS), received });
  let shown; // the reply on show, with its request
  let profile; // the user's choice among a file's profiles
  let isUnread = false; // the file has given no forecast yet
  let earlier; // what gave the last forecast, before an edit or an unread file replaced it

  /** Forecast again, unless the user is still filling in the form. */
  function refresh(pauseMs) {
    if (inputs.isComplete) return forecast({ pauseMs });
    job.cancel();
    clear();
  }

  /** With `isAsked`, the user has pressed something, and the answer is brought into sight. */
  function forecast({ pauseMs, isAsked = false }) {
    const work = async (signal) => {
      if (isUnread && inputs.zone.file) await inputs.adoptOwnOptions(details.surface);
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
    const chosen = request.file ? (profile ??= peakOf(reply.forecasts)) : 0;
    const choose = (index) => {
      details.surface.keepAsChanges();
      showProfile((profile = index), TYPING_PAUSE_MS);
    };
    if (request.file) [isUnread, earlier] = [false, undefined];
    offerWayBack();
    clearErrors(view);
    outcome.classList.add("answered");
    byId("sounding-field").ariaBusy = false;
    showSeries(byId("series"), reply.forecasts, card, { choose })(chosen);
    showProfile(chosen);
  }

  function failed({ errors, retry }) {
    const { file } = inputs.zone;
    clear();
    offerWayBack();
    // There is one case, so its row number would say nothing.
    const problems = { errors: errors.map((error) => ({ ...error, index: null })), retry };
    return showErrors(problems, byId(file ? "sounding-error" : "predictors-error"), {
      within: file ? byId("source") : view,
      reword: (text) => inPageWords(text, inputs.card),
    });
  }

  /** A file, and the choices that were made for it alone. */
  const sourceOf = (file) => ({
    file,
    profile,
    place: inputs.place.state,
    surface: details.surface.values,
  });

  function useSource(source) {
    inputs.zone.hold(source.file);
    [profile, inputs.place.state, details.surface.values] = [
      source.profile,
      source.place,
      source.surface,
    ];
  }

  function offerWayBack() {
    byId("sounding-back").hidden = !earlier?.file || !inputs.card.takes_soundings;
    byId("sounding-back").textContent = `Go back to ${earlier?.file?.name}`;
  }

  function received(previous) {
    const { file } = inputs.zone;
    // A place that was typed before there was any case is meant for this one.
    const isFirst = !previous && !inputs.predictors.isComplete;
    if (!isUnread) earlier = sourceOf(previous);
    useSource({ file, place: isFirst ? inputs.place.state : null });
    isUnread = true;
    withdraw("adopted");
    clear();
    byId("sounding-field").ariaBusy = true;
    forecast({ isAsked: true });
  }

  /** Forecast from the form's predictors, with the place that belongs to them. */
  function leaveFile() {
    if (!inputs.zone.file) return;
    if (!isUnread) earlier = sourceOf(inputs.zone.file);
    useSource({ place: earlier.place });
    isUnread = false;
    offerWayBack();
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
  byId("sounding-back").addEventListener("click", () => {
    useSource(earlier);
    isUnread = false;
    forecast({ isAsked: true });
  });
  byId("predictors-form").addEventListener("input", () => {
    leaveFile();
    refresh(TYPING_PAUSE_MS);
  });
  byId("predictors-form").addEventListener("submit", () => {
    if (isUnread) leaveFile();
    forecast({ isAsked: true });
  });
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
