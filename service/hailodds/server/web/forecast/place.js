// A position and a time, for a case or a sounding that has none.

import { el, field, fill } from "../shared/dom.js";
import { positionFields } from "../shared/position.js";
import { readGiven, valuesOf } from "../shared/quantity.js";

export class PlaceForm {
  #time = el("input", { type: "datetime-local" });
  #position = positionFields("place");

  constructor(container) {
    const label = ["Time ", el("span", { class: "unit" }, "UTC")];
    const time = field({ id: "place-time", name: "time", label, control: this.#time });
    fill(
      container,
      this.#position.map(({ node }) => node),
      time,
    );
  }

  /** Setting null empties the form. */
  get state() {
    return { ...valuesOf(this.#position), time: this.#time.value };
  }

  set state(state) {
    for (const each of this.#position) each.value = state?.[each.name];
    this.#time.value = state?.time ?? "";
    // A place must not apply unseen.
    if (Object.values(this.state).some((value) => value || value === 0))
      this.#time.closest("details").open = true;
  }

  read() {
    return {
      ...readGiven(this.#position),
      ...(this.#time.value && { time: `${this.#time.value}:00Z` }),
    };
  }

  /** Show, greyed, the position that is used while none is typed. */
  suggest(place) {
    for (const each of this.#position) each.suggest(place[each.name]);
  }
}
