// The page's words for the API's names, places and times.

import { rounded } from "./numbers.js";
import { SIZE, inUserUnits } from "./units.js";

/** Only a plain first word: a file's or a column's name keeps its case. */
export const capitalised = (text) =>
  text.replace(/^[a-z](?=[a-z]*([ ,;]|$))/, (first) => first.toUpperCase());

export const sentence = (text) => capitalised(/[.?!]$/.test(text) ? text : `${text}.`);

/** golf_ball as "Golf ball". A name with anything but letters and underscores is left alone. */
export const plain = (name) =>
  /^[a-z]{2}[a-z_]*$/.test(name) ? capitalised(name.replaceAll("_", " ")) : name;

export const listed = (items) => new Intl.ListFormat("en-GB").format(items.map(String));
export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
export const megabytes = (bytes) => `${Number(rounded(bytes / 1e6, 3)).toLocaleString("en")} MB`;
export const utc = (time) => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
export const briefUtc = (time) => utc(time).replace(/(:00)? UTC/, "Z");

export function position({ latitude, longitude }) {
  const degrees = (value, [positive, negative]) =>
    value != null && `${Math.abs(value).toFixed(2)}° ${value < 0 ? negative : positive}`;
  const east = longitude > 180 ? longitude - 360 : longitude;
  return [degrees(latitude, "NS"), degrees(east, "EW")].filter(Boolean).join(", ");
}

export const nameOf = ({ station, time }) =>
  [station, time && utc(time)].filter(Boolean).join(", ");

/** The sizes that a model's class covers, or nothing for a model without sizes. */
export function classRange({ edges }, index) {
  if (!edges?.length) return "";
  const [low, high] = [index - 1, index].map(
    (at) => at in edges && rounded(SIZE.shown(edges[at]), 3),
  );
  if (!low) return `under ${high} ${SIZE.name}`;
  return high ? `${low} to ${high} ${SIZE.name}` : `${low} ${SIZE.name} or more`;
}

export const tooLarge = (bytes, most) =>
  `the file has ${megabytes(bytes)}, and this service takes up to ${megabytes(most)}`;

// The service speaks to programs. Each entry finds such words, and gives the page's.
const API_WORDS = [
  [
    /too many bytes in the body: ([\d,]+) is past the limit of ([\d,]+)/,
    (_, ...sizes) => tooLarge(...sizes.slice(0, 2).map((each) => each.replaceAll(",", ""))),
  ],
  [/\bthe body\b/g, "the file"],
  [/^upload: /, ""],
  [/application\/octet-stream/, "binary"],
  [/^unknown option; choose from/, "is not a field of a JSON sounding, which may have"],
  [/ \(HAILODDS_\w+\)/g, ""],
  [/HAILODDS_\w+/g, "the service"],
  [/^.* is outside the (grid|region); write LAT,LON/, "that point is outside the $1"],
  [/\bthe options? (latitude|longitude|time)\b/g, "the $1 under “Place and time”"],
];

/** A message of the service in a form's words. `labels` maps options to their controls' labels. */
export function inFormWords(message, labels = new Map()) {
  const named = (name) => `“${labels.get(name) ?? name}”`;
  return API_WORDS.reduce((text, words) => text.replace(...words), message)
    .replace(
      /\b(?:pass |give `?(?=\w+` \w+:))(\w+)(?:=|` )([^\s;,]+(?: or \w+:NAME)*)/g,
      (all, name, value) => (labels.has(name) ? `put ${value} in ${named(name)}` : all),
    )
    .replace(/`([\w ]+)`/g, (_, name) => named(name))
    .replace(/(?<=\b(?:give|needs) (?:\w+ or )?(?:an? )?)\w+|\b\w+_\w+/g, (word) =>
      labels.has(word) ? named(word) : word,
    );
}

/** A message of the service, with `card`'s predictors by their labels and in the user's units. */
export function inPageWords(message, card) {
  const labels = new Map(card.predictors.map((each) => [each.name, each.label]));
  return inFormWords(inUserUnits(message.replace(/\w+/g, (word) => labels.get(word) ?? word)));
}
