// The model file, the options that it is forecast with, and its upload.

import { exampleFile } from "../shared/api.js";
import { byId, offer, reveal } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { DropZone } from "../shared/files.js";
import { Job } from "../shared/job.js";
import { packFile, prepareToKeep } from "../shared/memory.js";
import { offerModels, onModelsChange } from "../shared/models.js";
import { priorChoices } from "../shared/priors.js";
import { megabytes } from "../shared/words.js";
import { forecastRun } from "./run.js";

const OPTIONS = ["model", "priors", "variables"];
const control = (name) => byId(`map-${name}`);

export class Source {
  #box = byId("map-source");
  #job = new Job(byId("upload"));
  #runs = new Map(); // of this file, by their options
  #card;
  #example;
  #run;
  #changed;

  /** `received` is told of each new file, and `changed` of each run, or that there is none. */
  constructor({ received, changed }) {
    this.#changed = changed;
    this.zone = new DropZone("grid", (previous) => {
      // Names that suited another file must not apply unseen.
      if (previous && !control("variables").closest("details").open)
        control("variables").value = "";
      this.#runs.clear();
      received();
      this.#forecast();
    });
    for (const name of OPTIONS) control(name).addEventListener("change", () => this.#use());
    onModelsChange(() => this.#use());
    byId("map-example").addEventListener("click", () => this.#loadExample());
    byId("upload-again").addEventListener("click", () => this.#forecast());
    byId("upload-cancel").addEventListener("click", () => {
      this.#job.cancel();
      byId("upload-again").hidden = !this.zone.file;
    });
  }

  get #options() {
    return Object.fromEntries(OPTIONS.map((name) => [name, control(name).value]));
  }

  /** Where the model file is too large to keep, its forecast may not be. */
  get state() {
    const kept = [this.zone.state, packFile(this.#run?.file)].find((each) => each?.base64);
    const isExample = Boolean(this.#example) && this.zone.file === this.#example;
    return { ...this.#options, isExample, file: isExample ? null : (kept ?? this.zone.state) };
  }

  restore(state = {}) {
    control("variables").value = state.variables ?? "";
    control("variables").closest("details").open = Boolean(state.variables);
    this.zone.restore(state.file);
    this.#use(state);
    if (state.isExample) this.#loadExample({ isKept: true });
  }

  #use({ model, priors } = this.#options) {
    const card = offerModels(control("model"), (each) => each.takes_soundings, model);
    this.#card = card;
    byId("map-model-hint").textContent = card.use_when ?? "";
    offer(control("priors"), priorChoices(card), priors);
    control("priors").closest(".field").hidden = !card.classes.length;
    if (this.zone.file) this.#forecast();
  }

  #loadExample({ isKept = false } = {}) {
    const work = (signal) => {
      this.#begin("Fetching the example…");
      return exampleFile("grid.nc", signal);
    };
    const done = (file) => {
      this.#example = new File([file], "made-up.nc");
      control("variables").value = "";
      if (!isKept) return this.zone.take(this.#example);
      this.zone.hold(this.#example);
      this.#forecast();
    };
    this.#job.run(work, { done, failed: (problems) => this.#failed(problems) });
  }

  #forecast() {
    const [{ file }, card, options] = [this.zone, this.#card, this.#options];
    const key = JSON.stringify([options, card.bundle_sha256]);
    const progress = (sent) =>
      sent < file.size
        ? this.#say(`Sent ${megabytes(sent)} of ${megabytes(file.size)}`, sent / file.size)
        : this.#say("Forecasting. A large file, or the first after an install, can take minutes.");
    const work = (signal) => {
      this.#begin(`Sending ${megabytes(file.size)}…`);
      return this.#runs.get(key) ?? forecastRun(file, card, options, { signal, progress });
    };
    const done = (run) => {
      this.#runs.set(key, run);
      prepareToKeep(run.file);
      this.#hand(run);
    };
    this.#hand(undefined);
    this.#job.run(work, { done, failed: (problems) => this.#failed(problems) });
  }

  #hand(run) {
    this.#run = run;
    byId("map-options").hidden = Boolean(run) && run.file === this.zone.file;
    byId("stored").hidden = !byId("map-options").hidden;
    this.#changed(run);
  }

  #begin(words) {
    clearErrors(this.#box);
    byId("upload-again").hidden = true;
    this.#say(words);
    reveal(byId("upload"));
  }

  #say(words, share) {
    const bar = byId("upload-progress");
    byId("upload-status").textContent = words;
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
  }

  #failed(problems) {
    reveal(showErrors(problems, byId("grid-error"), { within: this.#box }));
  }
}
