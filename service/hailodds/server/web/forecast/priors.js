// The priors: one of the model's, by name, or the user's own percentages.

import { problem } from "../shared/api.js";
import { byId, el, fill, offer, textBox } from "../shared/dom.js";
import { readNumber, rounded, sum } from "../shared/numbers.js";
import { namedPriors, priorChoices } from "../shared/priors.js";
import { plain } from "../shared/words.js";

const ROUNDING_PERCENT = 0.5;
const OWN = ":own"; // no name of priors has a colon, which would make it a mapping

const percentageIn = ({ box }) => readNumber(box.value, "%").value;

export class PriorsForm {
  #card;
  #rows = [];
  #choice = byId("priors-choice");

  constructor(changed) {
    this.changed = changed;
    this.#choice.addEventListener("change", () => {
      this.#showChoice();
      changed();
    });
  }

  /** A choice outlasts a change of model, if that has the same name or the same classes. */
  build(card) {
    const classesOf = (each) => JSON.stringify([each?.classes, each?.edges, each?.task]);
    const sameClasses = classesOf(card) === classesOf(this.#card);
    this.#card = card;
    const kept = (sameClasses || this.#choice.value !== OWN) && this.#choice.value;
    offer(this.#choice, [...priorChoices(card), [OWN, "My own"]], kept);
    if (!sameClasses) {
      this.#rows = card.classes.map((name) => this.#row(name));
      fill(
        byId("priors"),
        this.#rows.map((row) => row.node),
      );
    }
    byId("priors-field").hidden = !card.classes.length;
    this.#showChoice();
  }

  get state() {
    return { choice: this.#choice.value, typed: this.#rows.map(({ box }) => box.value) };
  }

  set state({ choice, typed }) {
    this.#choice.value = choice;
    this.#rows.forEach((row, index) => {
      row.box.value = typed[index];
      row.slider.value = percentageIn(row) ?? 0;
    });
    this.#showChoice();
  }

  /** Show the API's `priors`. False if this model has no such name or classes. */
  adopt(priors) {
    const isName = typeof priors === "string";
    const fits = isName
      ? this.#card.prior_names.includes(priors)
      : String(Object.keys(priors).sort()) === String(this.#card.classes.toSorted());
    if (!fits) return false;
    this.#choice.value = isName ? priors : OWN;
    if (isName) this.#showChoice();
    else this.#showShares(priors, 6);
    return true;
  }

  /** The API's `priors`: nothing, a name or a mapping. */
  read() {
    if (this.#choice.value !== OWN) return this.#choice.value || undefined;
    const values = this.#rows.map(percentageIn);
    if (!values.every((value) => value >= 0 && value <= 100)) {
      throw problem("Each must be a percentage from 0 to 100.", "priors");
    }
    const total = this.#areExclusive ? sum(values) : 100;
    if (Math.abs(total - 100) > ROUNDING_PERCENT) {
      throw problem(`These add up to ${rounded(total)} %; they must add up to 100 %.`, "priors");
    }
    return Object.fromEntries(this.#rows.map(({ name }, index) => [name, values[index] / total]));
  }

  /** Local priors are known only from the forecast that used them. */
  showInForce(shares) {
    if (this.#choice.value !== OWN) this.#showShares(shares);
  }

  get #areExclusive() {
    return this.#card.task === "classes";
  }

  #row(name) {
    const label = plain(name);
    const slider = el("input", { type: "range", "aria-label": `Slide the prior of ${label}` });
    const box = textBox({ inputmode: "decimal", "aria-label": `Prior of ${label}, %` });
    const node = el("div", { class: "prior" }, el("span", {}, label), slider, box, "%");
    const row = { name, slider, box, node };
    slider.addEventListener("input", () => this.#slide(row));
    box.addEventListener("input", () => (slider.value = percentageIn(row) ?? 0));
    node.addEventListener("input", () => {
      this.#choice.value = OWN;
      this.changed();
    });
    return row;
  }

  /** The other classes share what a slider leaves, in the proportions that they had. */
  #slide(moved) {
    this.#show(moved, moved.slider.valueAsNumber);
    if (!this.#areExclusive) return;
    const others = this.#rows.filter((row) => row !== moved);
    const weights = others.map((row) => Math.max(percentageIn(row) ?? 0, 0));
    const total = sum(weights);
    const left = 100 - moved.slider.valueAsNumber;
    others.forEach((row, index) =>
      this.#show(row, left * (total ? weights[index] / total : 1 / others.length)),
    );
  }

  #showChoice() {
    const chosen = namedPriors(this.#card).find(({ name }) => name === this.#choice.value);
    if (chosen) this.#showShares(chosen.shares);
  }

  #showShares(shares, digits) {
    this.#rows.forEach((row) => this.#show(row, shares[row.name] * 100, digits));
  }

  #show({ slider, box }, percentage, digits = 3) {
    slider.value = percentage;
    box.value = rounded(percentage, digits);
  }
}
