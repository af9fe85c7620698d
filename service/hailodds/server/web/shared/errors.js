// Showing each fault beside the field or file that caused it.

import { el } from "./dom.js";
import { sentence } from "./words.js";

const MAX_PROBLEMS = 20; // the service stops listing here

const controlOf = (slot) => document.querySelector(`[aria-describedby~="${slot.id}"]`);

export function clearErrors(scope) {
  for (const slot of scope.querySelectorAll(".error")) {
    slot.replaceChildren();
    controlOf(slot)?.removeAttribute("aria-invalid");
  }
}

const placeOf = ({ line, index }) =>
  line != null ? `line ${line}` : index != null ? `row ${index + 1}` : "";

/** The first of each run of faults that differ only in their place and value, with their count. */
function gathered(errors) {
  const gist = (error, at) =>
    placeOf(error) ? `${error.field} ${error.message.replace(/'.*?'|-?\d[\d.e+-]*/g, "")}` : at;
  return [...Map.groupBy(errors, gist).values()].map(([first, ...rest]) => {
    const count = `${errors.length < MAX_PROBLEMS ? "" : "at least "}${rest.length}`;
    return { ...first, more: rest.length ? ` Likewise in ${count} more.` : "" };
  });
}

/**
 * A fault goes to the slot among `slots` that is named for its `option` or its field, or else to `fallback`.
 * `reword` turns the API's names into the form's. Returns the first slot used.
 */
export function showErrors({ errors }, fallback, { slots = [], reword = (text) => text } = {}) {
  const used = gathered(errors).map((error) => {
    const { message, field, line, more } = error;
    // A fault on a line is in the file, even if its column is called the same as an option.
    const option = error.option ?? (line == null && field);
    const own = [...slots].find((slot) => slot.dataset.error === option);
    const slot = own || fallback;
    const place = [placeOf(error), (!own || error.option) && field].filter(Boolean).join(", ");
    // The service's messages may begin at the verb, with the field as their subject.
    const words = reword(message).replace(/`(\w+)`/g, "“$1”");
    const lacksSubject = /^(is|must|names|has|needs) /.test(words);
    const text = lacksSubject
      ? `${place || "this"} ${words}`
      : [place, words].filter(Boolean).join(": ");
    slot.append(el("span", {}, sentence(text), more));
    controlOf(slot)?.setAttribute("aria-invalid", "true");
    slot.closest("details")?.setAttribute("open", "");
    return slot;
  });
  return used[0];
}
