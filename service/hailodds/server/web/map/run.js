// A model run. Its file is sent once; the forecast file that comes back answers all that follows.

import { call, callForJson, problem } from "../shared/api.js";
import { fileName } from "../shared/files.js";
import { tooLarge } from "../shared/words.js";
import { LIMITS, givesSizes } from "../results/forecast.js";

const PATH = "predict/grid";
export const NETCDF = "application/x-netcdf";
const isLarge = ({ size }) => size > 10e6;

/** A browser hears a refusal only once it has sent everything, so learn of size and key first. */
async function checkBeforeSending(file, signal) {
  const { max_grid_bytes } = await callForJson("ready", { signal }).catch(() => ({}));
  if (file.size > max_grid_bytes) throw problem(tooLarge(file.size, max_grid_bytes));
  await call(PATH, { file: new Blob(), signal }).catch(() => {});
}

/** Forecast a model file. A forecast file of ours is taken as it is. */
export async function forecastRun(file, card, options, { signal, progress }) {
  if (isLarge(file)) await checkBeforeSending(file, signal);
  const query = { ...options, exceed_mm: givesSizes(card) ? [...LIMITS.keys()] : null };
  try {
    const blob = await call(PATH, { file, query, accept: NETCDF, signal, progress });
    return new Run(new File([blob], fileName(file, ["hail"], "nc")));
  } catch (error) {
    if (error.message.includes("would need forecasting again")) return new Run(file);
    throw error;
  }
}

class Run {
  #replies = new Map();

  constructor(file) {
    this.file = file;
  }

  /** Without `accept`, the reply is JSON. Nothing is asked twice. */
  async ask(query, { accept, signal } = {}) {
    const key = JSON.stringify([query, accept]);
    if (!this.#replies.has(key)) {
      // A region is cut out once, so that its maps and points send only that part.
      const { region } = query;
      const isCut = region && accept !== NETCDF;
      const file = isCut ? await this.ask({ region }, { accept: NETCDF, signal }) : this.file;
      signal?.throwIfAborted();
      // Short work is left to finish: to stop it, the service would restart a worker process.
      const request = { file, query, accept, signal: isLarge(file) ? signal : undefined };
      const reply = await (accept ? call : callForJson)(PATH, request);
      this.#replies.set(key, reply);
    }
    return this.#replies.get(key);
  }
}
