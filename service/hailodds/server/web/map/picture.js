// The map itself. The service's picture is cut to its frame, and the words around it are set here,
// so that they can be read on any screen.

import { byId, el, fill, hint, warningList } from "../shared/dom.js";
import { rounded } from "../shared/numbers.js";
import { sentence } from "../shared/words.js";

const CROWDED_CHARACTERS = 26; // of a scale's labels, on a phone

export function showMap(bitmap, { map, legend, notes, made_up, model, priors_source }) {
  const canvas = byId("map-image");
  canvas.width = Math.round((map.right - map.left) * bitmap.width);
  canvas.height = Math.round((map.bottom - map.top) * bitmap.height);
  const corner = [map.left * bitmap.width, map.top * bitmap.height];
  canvas.getContext("2d").drawImage(bitmap, ...corner.map((pixels) => -Math.round(pixels)));
  canvas.ariaLabel = `Map: ${legend.title}`;
  byId("map-frame").style.setProperty("--shape", canvas.width / canvas.height);
  const [when, ...conditions] = legend.caption;
  const unit = ["", "1"].includes(legend.unit) ? "" : `, ${legend.unit}`;
  fill(byId("map-title"), legend.title, unit, " ", el("small", {}, when));
  fill(byId("map-scale"), scale(legend));
  fill(byId("map-key"), legend.key.map(keyEntry));
  fill(
    byId("map-notes"),
    conditions.length > 0 && [
      el("p", {}, conditions.join(" ")),
      hint(sentence(`Model ${model}. Priors: ${priors_source}`)),
    ],
    warningList(notes.map(sentence)),
  );
  byId("made-up").hidden = !made_up;
}

/** Each band is labelled where it starts. The first and the last have no end. */
function scale({ steps, colours, unit }) {
  const labels = steps
    .slice(1, -1)
    .map((step) => (unit === "1" ? `${rounded(step * 100)}%` : rounded(step).replace("-", "−")));
  const isCrowded = labels.join("").length > CROWDED_CHARACTERS;
  const band = (colour, index) =>
    el(
      "li",
      { style: `--colour: ${colour}`, class: isCrowded && index % 2 === 1 && "spare" },
      el("span", {}, labels[index - 1]),
    );
  return colours.map(band);
}

const keyEntry = ({ label, colour, mark }) =>
  el("li", { class: mark, style: `--colour: ${colour}` }, label);

/** The position at shares of a frame's width and height, from its top left. */
export const positionAt = ({ west, east, north, south }, across, down) => ({
  latitude: north + down * (south - north),
  longitude: west + across * (east - west),
});

/** The reverse, or nothing for a position outside the frame. */
export function sharesAt({ west, east, north, south }, { latitude, longitude }) {
  const across = ((((longitude - west) % 360) + 360) % 360) / (east - west);
  const down = (latitude - north) / (south - north);
  return across <= 1 && down >= 0 && down <= 1 ? [across, down] : undefined;
}
