// Showing each fault beside the field or file that caused it.

import { button, el } from "./dom.js";
import { inFormWords, sentence } from "./words.js";

const MAX_PROBLEMS = 20; // the service stops listing here

const controlOf = (slot) => document.querySelector(`[aria-describedby~="${slot.id}"]`);
const slotsIn = (scope) => [...(scope?.querySelectorAll("[data-error]") ?? [])];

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

/** The label of each option that has a place for its errors in `scope`. */
export function labelsIn(scope) {
  const labelOf = (slot) => slot.closest(".field")?.querySelector("label").firstChild.textContent;
  const all = slotsIn(scope).map((slot) => [slot.dataset.error, labelOf(slot)?.trim()]);
  return new Map(all.filter(([, label]) => label));
}

/**
 * A fault goes to the slot `within` a form that is named for its `option` or its field, or else to
 * `fallback`, and is put in that form's words, after `reword`. Returns the first slot used.
 */
export function showErrors({ errors, retry }, fallback, { within, reword = (text) => text } = {}) {
  const labels = labelsIn(within);
  const used = gathered(errors).map((error) => {
    const { message, field, line, more } = error;
    // A fault on a line is in the file, even if its column is called the same as an option.
    const option = error.option ?? (line == null && field);
    const own = slotsIn(within).find((slot) => slot.dataset.error === option);
    const slot = own || fallback;
    const place = [placeOf(error), (!own || error.option) && field].filter(Boolean).join(", ");
    // The service's messages may begin at the verb, with the field as their subject.
    const words = inFormWords(reword(message), labels);
    const lacksSubject = /^(is|must|names|has|needs) /.test(words);
    const text = lacksSubject
      ? `${place || "this"} ${words}`
      : [place, words].filter(Boolean).join(": ");
    slot.append(el("span", {}, sentence(text), more));
    controlOf(slot)?.setAttribute("aria-invalid", "true");
    slot.closest("details")?.setAttribute("open", "");
    return slot;
  });
  const again = () => {
    clearErrors(used[0].parentNode);
    retry();
  };
  if (retry) used[0].append(button("Try again", again));
  return used[0];
}
