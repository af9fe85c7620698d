// Messages about the whole page. They float, so that they are seen and move nothing under the hand.

import { button, byId, el } from "./dom.js";

export const withdraw = (name) => byId(`notice-${name}`)?.remove();

/** Show `text` in place of the last notice of that name. `actions` maps labels to functions. */
export function notify(name, text, actions = { OK() {} }) {
  const buttons = Object.entries(actions).map(([label, act]) =>
    button(label, () => {
      withdraw(name);
      act();
    }),
  );
  withdraw(name);
  byId("notices").append(
    el("div", { id: `notice-${name}`, class: "notice", role: "alert" }, el("p", {}, text), buttons),
  );
}
