// The map itself. The service's picture is cut to its frame, and the words around it are set here,
// so that they can be read on any screen.

import { byId, el, fill, hint, warningList } from "../shared/dom.js";
import { rounded } from "../shared/numbers.js";
import { sentence } from "../shared/words.js";

const CROWDED_CHARACTERS = 26; // of a scale's labels, on a phone

/** An image that is ready to show, so that it changes at the same moment as its words. */
export async function decoded(blob) {
  const image = el("img", { src: URL.createObjectURL(blob) });
  await image.decode();
  URL.revokeObjectURL(image.src);
  return image;
}

export function showMap(image, { map, legend, notes, made_up, model, priors_source }) {
  const [wide, tall] = [map.right - map.left, map.bottom - map.top];
  const shape = (wide * image.naturalWidth) / (tall * image.naturalHeight);
  image.alt = `Map: ${legend.title}`;
  image.style = `width: ${100 / wide}%; translate: ${-100 * map.left}% ${-100 * map.top}%`;
  fill(byId("map-image"), image);
  byId("map-frame").style.setProperty("--shape", shape);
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
