// The report on show, and what can be downloaded from the request that made it.

import { call, callForJson } from "../shared/api.js";
import { byId, el, fill, offer } from "../shared/dom.js";
import { showErrors } from "../shared/errors.js";
import { catchDrops, downloadOnClick, fileName } from "../shared/files.js";
import { Job } from "../shared/job.js";

const MAIN_SCORE = ["", "The main score"];
const chosenScore = () => (byId("diagram-score").hidden ? "" : byId("diagram-score").value);

/** The names of the scores anywhere in a reply. */
const scoresIn = (part) =>
  part && typeof part === "object"
    ? [...Object.keys(part.scores ?? {}), ...Object.values(part).flatMap(scoresIn)]
    : [];

export class Report {
  #html;
  #address;
  #scores;
  #reword;
  #listing = new Job(byId("diagram-score"));
  request;

  /** `scores` is the catalogue's, and `reword` puts a warning in the form's words. */
  constructor(scores, reword) {
    [this.#scores, this.#reword] = [scores, reword];
    byId("diagram").addEventListener("change", () => this.#offerScores());
    const offerDownload = (id, ending, marks, fetch) =>
      downloadOnClick(byId(`download-${id}`), byId("download-error"), async () => ({
        name: fileName(this.request.file, marks(), ending),
        blob: await fetch(),
      }));
    offerDownload(
      "report",
      "html",
      () => ["report"],
      () => this.#html,
    );
    for (const [format, accept] of Object.entries({ json: "application/json", csv: "text/csv" })) {
      offerDownload(
        format,
        format,
        () => ["scores"],
        () => call("verify", { ...this.request, accept }),
      );
    }
    for (const format of ["svg", "png", "pdf"]) {
      const diagram = byId("diagram");
      offerDownload(
        format,
        format,
        () => [diagram.value, chosenScore()],
        () =>
          call(`verify/diagrams/${diagram.value}`, {
            ...this.request,
            query: { ...this.request.query, format, score: chosenScore() },
          }),
      );
    }
  }

  /** The diagram of strata can show any score that these forecasts have. */
  #offerScores() {
    const menu = offer(byId("diagram-score"), [MAIN_SCORE]);
    menu.hidden = byId("diagram").value !== "strata";
    if (menu.hidden) return this.#listing.cancel();
    const { file, query } = this.request;
    const work = (signal) =>
      callForJson("verify", { file, query: { ...query, resamples: 0 }, signal });
    this.#listing.run(work, {
      done: (reply) => {
        const own = new Set(scoresIn(reply));
        const offered = Object.values(this.#scores).filter(({ name }) => own.has(name));
        offer(menu, [MAIN_SCORE, ...offered.map(({ name, label }) => [name, label])]);
      },
      failed: (problems) => showErrors(problems, byId("download-error")),
    });
  }

  hide() {
    this.request = undefined;
    byId("report-card").hidden = true;
    fill(byId("report"));
    URL.revokeObjectURL(this.#address);
  }

  /** `loaded` is called once the report is laid out. */
  show(html, request, loaded) {
    [this.#html, this.request, this.#address] = [html, request, URL.createObjectURL(html)];
    // No script may run in the frame. It keeps our origin only so that it can be measured.
    const frame = el("iframe", {
      title: "The report",
      sandbox: "allow-same-origin",
      src: this.#address,
    });
    frame.addEventListener("load", () => {
      const page = frame.contentDocument;
      for (const each of page.querySelectorAll(".warnings li"))
        each.textContent = this.#reword(each.textContent);
      const fit = () => (frame.height = page.documentElement.offsetHeight + 1);
      new ResizeObserver(fit).observe(page.documentElement);
      fit();
      catchDrops(page);
      page.addEventListener("click", scrollWithoutHistory);
      const figures = [...page.querySelectorAll("figure")];
      offer(
        byId("diagram"),
        figures.map((figure) => [figure.id, figure.querySelector("img").alt]),
      );
      this.#offerScores();
      loaded();
    });
    fill(byId("report"), frame);
    byId("report-card").hidden = false;
  }
}

/** Followed as links, the report's contents would each cost the user a press of Back. */
function scrollWithoutHistory(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  event.preventDefault();
  link.ownerDocument.getElementById(decodeURIComponent(link.hash.slice(1)))?.scrollIntoView();
}
