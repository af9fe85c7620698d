// The sounding diagram. Drawing is slow, so it waits until it would be seen.

import { call } from "../shared/api.js";
import { byId } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { downloadOnClick, fileName } from "../shared/files.js";
import { Job } from "../shared/job.js";
import { showPicture } from "../shared/picture.js";
import { SIZE, WIND } from "../shared/units.js";

const PAUSE_MS = 500;
const PATH = "predict/sounding/diagram";

export class Diagram {
  #card = byId("diagram-card");
  #job = new Job(this.#card);
  #request;
  #marks;
  #isDue = false;
  #isInSight = false;

  constructor() {
    new IntersectionObserver((entries) => {
      this.#isInSight = entries.at(-1).isIntersecting;
      this.#draw();
    }).observe(this.#card);
    for (const [format, accept] of [
      ["png", "image/png"],
      ["svg", "image/svg+xml"],
    ]) {
      downloadOnClick(byId(`sounding-${format}`), byId("diagram-error"), async () => {
        const name = fileName(this.#request.file, this.#marks, format);
        return { name, blob: await call(PATH, { ...this.#request, accept }) };
      });
    }
  }

  /** Nothing is saved while what it would show is out of date. */
  suspend() {
    byId("diagram-actions").disabled = true;
  }

  /**
   * Draw what `request` asks of /predict/sounding, or with none, put the diagram away. `marks` go
   * into the name of a saved picture.
   */
  follow(request, marks) {
    this.#marks = marks;
    byId("diagram-actions").disabled = false;
    const display = SIZE.isOther || WIND.isOther ? "us" : "metric";
    if (request?.file !== this.#request?.file) showPicture(byId("sounding-diagram"));
    this.#request = request && { ...request, query: { ...request.query, display } };
    this.#job.cancel();
    this.#card.hidden = !request;
    this.#isDue = Boolean(request);
    this.#draw();
  }

  #draw() {
    if (!this.#isDue || !this.#isInSight) return;
    this.#isDue = false;
    clearErrors(this.#card);
    this.#job.run((signal) => call(PATH, { ...this.#request, accept: "image/svg+xml", signal }), {
      pauseMs: PAUSE_MS,
      done: (blob) => showPicture(byId("sounding-diagram"), blob),
      failed: (problems) => {
        showPicture(byId("sounding-diagram"));
        showErrors(problems, byId("diagram-error"));
      },
    });
  }
}
