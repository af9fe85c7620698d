// Everything that a forecast is made from, and the request that it amounts to.

import { problem } from "../shared/api.js";
import { byId, fill } from "../shared/dom.js";
import { DropZone } from "../shared/files.js";
import { cardNamed, offerModels } from "../shared/models.js";
import { notify } from "../shared/notices.js";
import { Quantity, readGiven } from "../shared/quantity.js";
import { SIZE } from "../shared/units.js";
import { listed } from "../shared/words.js";
import { LIMITS, givesSizes } from "../results/forecast.js";
import { PlaceForm } from "./place.js";
import { PredictorForm } from "./predictors.js";
import { PriorsForm } from "./priors.js";

const LARGEST_JSON_BYTES = 5e6;

export class Inputs {
  card;
  predictors = new PredictorForm(byId("predictors"));
  place = new PlaceForm(byId("place"));
  #soundingPlace = {}; // stays with a sounding's predictors while the user edits them
  #size = new Quantity({
    id: "own-size",
    name: "exceed_mm",
    label: "Chance of another size",
    unit: SIZE,
    minimum: 1,
    maximum: 300,
  });

  /** `changed` is called as the user types, and `received` with each new file. */
  constructor({ changed, received }) {
    this.priors = new PriorsForm(changed);
    this.zone = new DropZone("sounding", received);
    fill(byId("size-field"), this.#size.node);
    for (const id of ["place", "size-field"]) byId(id).addEventListener("input", changed);
  }

  get isComplete() {
    return Boolean(this.zone.file) || this.predictors.isComplete;
  }

  /** Lay out the chosen model's form, and return its card. */
  useModel(name) {
    const card = (this.card = offerModels(byId("model"), undefined, name));
    this.predictors.build(card);
    this.priors.build(card);
    byId("model-hint").textContent = card.use_when ?? "";
    byId("sounding-field").hidden = !card.takes_soundings;
    byId("size-field").hidden = !givesSizes(card);
    if (!card.takes_soundings) this.zone.hold(undefined);
    return card;
  }

  setPredictors(values, { latitude, longitude, time } = {}) {
    this.predictors.values = values;
    this.#soundingPlace = { latitude, longitude, time };
    this.place.suggest(this.#soundingPlace);
  }

  /** Move the options of a JSON sounding from the file to the controls, where they are seen. */
  async adoptOwnOptions(surfaceForm) {
    const { file } = this.zone;
    const json = await new Response(file.slice(0, LARGEST_JSON_BYTES)).json().catch(() => null);
    const { model, priors, surface, exceed_mm, ...sounding } = json ?? {};
    if (file !== this.zone.file || !sounding.pressure_hpa) return;
    const adopters = {
      model: () => cardNamed(model)?.takes_soundings && this.useModel(model),
      priors: () => this.priors.adopt(priors),
      surface: () => surfaceForm.adopt(surface),
      exceed_mm: () => {
        this.#size.value = [exceed_mm].flat().find((mm) => mm > 0 && !LIMITS.has(mm));
        return true;
      },
    };
    const given = Object.keys(adopters).filter((name) => json[name] != null);
    const refused = given.find((name) => !adopters[name]());
    if (refused)
      throw problem(`The ${refused} in this file cannot be used with ${this.card.name}.`);
    if (!given.length) return;
    this.zone.hold(new File([JSON.stringify(sounding)], file.name));
    const names = given.map((name) => (name === "exceed_mm" ? "size" : name));
    notify("adopted", `The controls now show the ${listed(names)} that ${file.name} holds.`);
  }

  /** The request to /predict/sounding if it has a `file`, and otherwise to /predict. */
  read() {
    const { card, zone } = this;
    const options = { model: card.name, priors: this.priors.read() };
    if (givesSizes(card)) {
      const sizes = new Set([...LIMITS.keys(), ...Object.values(readGiven([this.#size]))]);
      options.exceed_mm = [...sizes].sort((one, other) => one - other);
    }
    if (zone.file) return { file: zone.file, query: { ...options, ...this.place.read() } };
    const given = { ...this.#soundingPlace, ...this.place.read(), ...this.predictors.read() };
    return { json: { ...options, cases: [given] } };
  }

  get state() {
    return {
      model: this.card.name,
      bundle: this.card.bundle_sha256,
      file: this.zone.state,
      priors: this.priors.state,
      predictors: this.predictors.values,
      soundingPlace: this.#soundingPlace,
      place: this.place.state,
      size: this.#size.value,
    };
  }

  set state(state) {
    this.useModel(state.model);
    // Priors mean nothing under other classes.
    if (state.bundle === this.card.bundle_sha256) this.priors.state = state.priors;
    if (this.card.takes_soundings) this.zone.restore(state.file);
    this.setPredictors(state.predictors, state.soundingPlace);
    this.place.state = state.place;
    this.#size.value = state.size;
  }
}
