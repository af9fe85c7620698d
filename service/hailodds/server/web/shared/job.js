// Work of which only the newest run counts, so that a slow reply never replaces a later one.

import { Problems } from "./api.js";

const PASSING = [0, 408, 429, 502, 503, 504]; // statuses of a request that may succeed later

export class Job {
  #busy;
  #controller;

  /** The element `busy` is marked as such while a run is awaited. */
  constructor(busy) {
    this.#busy = busy;
  }

  cancel() {
    this.#controller?.abort();
    this.#busy.ariaBusy = false;
  }

  /** `work` is given the signal to pass on to its calls. `pauseMs` lets the user finish typing. */
  async run(work, { done, failed, pauseMs = 0 }) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    this.#busy.ariaBusy = true;
    if (pauseMs) await new Promise((resolve) => setTimeout(resolve, pauseMs));
    if (signal.aborted) return;
    let finish;
    try {
      const result = await work(signal);
      finish = () => done(result);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Problems)) throw error;
      if (PASSING.includes(error.status)) error.retry = () => this.run(work, { done, failed });
      finish = () => failed(error);
    }
    if (signal.aborted) return;
    this.#busy.ariaBusy = false;
    finish();
  }
}

export const TYPING_PAUSE_MS = 200;
