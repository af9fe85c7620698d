// The Verify form. The user's choices outlast a change of kind.

import { problem } from "../shared/api.js";
import { byId, el, field, fill, offer } from "../shared/dom.js";
import { labelsIn, showErrors } from "../shared/errors.js";
import { defaultName } from "../shared/models.js";
import { inFormWords, listed } from "../shared/words.js";
import { choice, column, mayBeDecimal, readBack, text, ticks } from "./controls.js";
import { optionsOf } from "./options.js";

export class VerifyForm {
  /** Typed text and selects' values by option, and apart from them, lists of columns. */
  choices = { values: {}, columns: {} };
  #kinds;
  #columns = [];
  #options = [];

  constructor(kinds) {
    this.#kinds = kinds;
    byId("kind").addEventListener("input", ({ target }) => {
      this.choices.values.kind = target.value;
      this.layOut();
    });
  }

  layOut(columns = this.#columns) {
    const kinds = Object.values(this.#kinds).map(({ name, label }) => [name, label]);
    offer(byId("kind"), kinds, this.choices.values.kind, "binary");
    this.#columns = columns;
    this.#options = this.#wanted;
    const fields = (areRare) =>
      this.#options
        .filter(({ isRare = false }) => isRare === areRare)
        .map((option) => this.#field(option));
    fill(byId("main-options"), fields(false));
    fill(byId("more-options"), fields(true));
    // A choice from an earlier file must not apply unseen.
    if (this.#rareInForce.length) byId("more-options").closest("details").open = true;
  }

  get #rareInForce() {
    return this.#options.filter((option) => option.isRare && this.#valueOf(option).length > 0);
  }

  /** Throw where a list of numbers may as well be one number with a decimal comma. */
  checkLists() {
    for (const { name } of this.#options.filter(({ each }) => each)) {
      const typed = this.choices.values[name];
      if (!mayBeDecimal(typed, byId("kind").value === "binary" && name === "threshold")) continue;
      const [one, two] = [".", ", "].map((mark) => typed.replace(",", mark));
      throw problem(`Write ${one} for one number, or ${two} with a space for two.`, name);
    }
  }

  get #wanted() {
    const [across] = this.#valueOf({ name: "across", columns: "one" });
    return optionsOf(this.#kinds[byId("kind").value], { ...this.choices.values, across });
  }

  get query() {
    const sent = this.#options.filter(({ isPageOnly }) => !isPageOnly);
    const entry = (option) => [
      option.name,
      option.isName ? this.#valueOf(option)[0] : this.#valueOf(option),
    ];
    return { kind: byId("kind").value, ...Object.fromEntries(sent.map(entry)) };
  }

  /** The columns that were chosen in an earlier file, and that this one lacks. */
  get lostColumns() {
    const lost = ({ name, also = [] }) =>
      (this.choices.columns[name] ?? []).filter(
        (each) => ![...this.#columns, ...also].includes(each),
      );
    return [...new Set(this.#options.filter(({ columns }) => columns).flatMap(lost))];
  }

  /** Put each fault beside its control, in the form's words. Returns the first slot used. */
  showErrors({ errors, retry }) {
    const placed = errors.map((error) =>
      (error.line ?? error.index) == null ? error : this.#inColumn(error),
    );
    const slot = showErrors({ errors: placed, retry }, byId("verify-error"), {
      within: byId("verify-form"),
      reword: (message) => this.#withKinds(message),
    });
    const inForce = this.#rareInForce.map((each) => `“${each.label}”: ${this.#valueOf(each)}`);
    if (inForce.length && !retry) slot.append(el("span", {}, `In force: ${listed(inForce)}.`));
    return slot;
  }

  /** A message of the service, in this form's words. */
  reword(message) {
    return inFormWords(this.#withKinds(message), labelsIn(byId("verify-form")));
  }

  /** A fault in the data names its column, or else the option that names the column. */
  #inColumn(error) {
    const choosers = this.#options.filter(({ columns }) => columns);
    const owner = choosers.find((each) => this.#valueOf(each).includes(error.field));
    const option = owner ?? choosers.find(({ name }) => name === error.field);
    if (!option) return error;
    const names = owner ? [error.field] : this.#valueOf(option);
    return {
      ...error,
      option: option.name,
      field: names.length === 1 ? `column “${names[0]}”` : null,
    };
  }

  #withKinds(message) {
    return message.replace(/\bkind (\w+)/g, (all, name) =>
      name in this.#kinds ? `“${this.#kinds[name].label}”` : all,
    );
  }

  #valueOf({ name, columns, choices, also = [] }) {
    if (columns) {
      const present = (this.choices.columns[name] ?? []).filter((each) =>
        [...this.#columns, ...also].includes(each),
      );
      return columns === "one" ? present.slice(0, 1) : present;
    }
    const value = this.choices.values[name] ?? (name === "model" ? defaultName : "");
    return !choices || choices.some(([each]) => each === value) ? value : choices[0]?.[0];
  }

  #field(option) {
    const { name, label, columns, choices, each, also = [] } = option;
    const value = this.#valueOf(option);
    const reading = el("strong", { class: "reading" }, each && readBack(value, each));
    const set = (changed) => {
      this.choices[columns ? "columns" : "values"][name] = changed;
      if (each) reading.textContent = readBack(changed, each);
      this.#followShape(name);
    };
    const control = columns
      ? (columns === "one" ? column : ticks)([...this.#columns, ...also], value, set)
      : choices
        ? choice(choices, value, set)
        : text(value, set);
    return field({ id: `option-${name}`, name, label, hint: [reading, option.hint], control });
  }

  /** One option can change which others there are. Replace those, and leave it in the user's hand. */
  #followShape(name) {
    if (JSON.stringify(this.#wanted) === JSON.stringify(this.#options)) return;
    const { value, selectionStart } = byId(`option-${name}`);
    this.layOut();
    const control = Object.assign(byId(`option-${name}`), { value });
    control.focus();
    control.setSelectionRange?.(selectionStart, selectionStart);
    byId("verify-form").dispatchEvent(new Event("input"));
  }
}
