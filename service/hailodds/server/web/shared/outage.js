// Telling a service that is busy from one that has hung, while a reply is awaited.

import { notify, withdraw } from "./notices.js";

const PATIENCE_MS = 4000;
let awaited = 0;
let timer;

async function check() {
  const silence = setTimeout(() => {
    if (awaited) notify("outage", "The service is not answering. The page keeps waiting for it.");
  }, PATIENCE_MS);
  const answered = await fetch("health").then(
    ({ ok }) => ok,
    () => false,
  );
  if (answered) {
    clearTimeout(silence);
    withdraw("outage");
  }
  if (awaited) checkLater();
}

function checkLater() {
  clearTimeout(timer);
  timer = setTimeout(check, PATIENCE_MS);
}

export async function watched(reply) {
  if (awaited++ === 0) checkLater();
  try {
    return await reply;
  } finally {
    if (--awaited === 0) {
      clearTimeout(timer);
      withdraw("outage");
    }
  }
}
