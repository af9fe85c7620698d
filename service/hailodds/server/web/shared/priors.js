// The priors that a model offers by name.

import { plain } from "./words.js";

const LABELS = {
  training: "As in the training sample",
  local: "Local: by place and month",
};

/** Each has the API's `name`, which is empty for the default, a label, shares and a source. */
export function namedPriors(card) {
  const { local, ...others } = card.named_priors;
  const all = [
    ["", { shares: card.default_priors, source: card.priors_source }],
    ...(local ? [["local", local]] : []),
    ...Object.entries(others),
    ["training", { shares: card.training_frequencies, source: "" }],
  ];
  const labelled = ([name, priors]) => {
    const label = name ? (LABELS[name] ?? plain(name)) : "The model’s default";
    return { name, label, ...priors };
  };
  return all.map(labelled);
}

export const priorChoices = (card) => namedPriors(card).map(({ name, label }) => [name, label]);
