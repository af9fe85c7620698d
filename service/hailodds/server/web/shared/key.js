// The API key, which is asked for when the service first wants it.

import { byId } from "./dom.js";

const STORED = "hailodds-api-key";
let asking;

export const apiKey = () => sessionStorage.getItem(STORED);

/** Resolves once there is a key other than `refused`. */
export async function askForKey(refused) {
  if (apiKey() !== refused) return;
  asking ??= new Promise((resolve) => {
    const [form, input] = [byId("key-form"), byId("key")];
    const keep = () => {
      sessionStorage.setItem(STORED, input.value.trim());
      form.hidden = true;
      asking = undefined;
      resolve();
    };
    form.addEventListener("submit", keep, { once: true });
    form.hidden = false;
    input.value = "";
    byId("key-error").textContent = refused === null ? "" : "The service refused that key.";
    // Taking the focus would cut short a number that is being typed.
    if (!document.activeElement.matches("[type=text], [type=range], select")) input.focus();
  });
  await asking;
}
