// The service's model cards. A restart or a reload may change them while the page is open.

import { callForJson, problem } from "./api.js";
import { offer } from "./dom.js";
import { notify } from "./notices.js";

const listeners = [];
export let cards = [];
export let defaultName;

export const cardNamed = (name) => cards.find((card) => card.name === name);
export const onModelsChange = (listener) => listeners.push(listener);

const fingerprint = (all) => all.map((card) => [card.name, card.bundle_sha256]).join();

function labelled(card) {
  const withLabel = (each) => ({ ...each, label: card.labels[each.name] ?? each.name });
  return { ...card, predictors: card.predictors.map(withLabel) };
}

export async function loadModels() {
  const listed = await callForJson("models");
  if (fingerprint(listed.models) === fingerprint(cards)) return;
  if (cards.length)
    notify("models", "The service’s models have changed. The page now follows them.");
  [cards, defaultName] = [listed.models.map(labelled), listed.default];
  listeners.forEach((listener) => listener());
}

/** A failure here is left for the next real request to report. */
export const checkModels = () => loadModels().catch(() => {});

/**
 * Await a reply that is to be shown with `card`'s classes and edges. If another bundle gave or
 * refused it, the listeners start their work again, and this reply is never shown.
 */
export async function fromBundle(card, awaited) {
  const reply = await awaited.catch(async (error) => {
    if (error.status === 404 || error.status === 422) await checkModels();
    throw error;
  });
  if (reply.bundle_sha256 === card.bundle_sha256) return reply;
  await loadModels();
  throw problem("The service is changing this model. Try again in a moment.", "model");
}

/** Offer the models that `suit` in a select, keeping its choice, and return the chosen card. */
export function offerModels(select, suit = () => true, wanted = select.value) {
  offer(
    select,
    cards.filter(suit).map(({ name }) => [name, name]),
    wanted,
    defaultName,
  );
  return cardNamed(select.value);
}
