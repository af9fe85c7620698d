// The report on show, and what can be downloaded from the request that made it.

import { call } from "../shared/api.js";
import { byId, el, fill, offer } from "../shared/dom.js";
import { catchDrops, downloadOnClick, stem } from "../shared/files.js";

const offerScore = () => (byId("diagram-score").hidden = byId("diagram").value !== "strata");
const chosenScore = () => (byId("diagram-score").hidden ? "" : byId("diagram-score").value);

export class Report {
  #html;
  #address;
  request;

  constructor(scores) {
    const labels = Object.values(scores).map(({ name, label }) => [name, label]);
    offer(byId("diagram-score"), [["", "The main score"], ...labels]);
    byId("diagram").addEventListener("change", offerScore);
    const offerDownload = (id, ending, fetch) =>
      downloadOnClick(byId(`download-${id}`), byId("download-error"), async () => {
        const name = stem(this.request.file) + ending();
        return { name, blob: await fetch() };
      });
    offerDownload(
      "report",
      () => "-report.html",
      () => this.#html,
    );
    for (const [format, accept] of [
      ["json", "application/json"],
      ["csv", "text/csv"],
    ]) {
      offerDownload(
        format,
        () => `-scores.${format}`,
        () => call("verify", { ...this.request, accept }),
      );
    }
    for (const format of ["svg", "png", "pdf"]) {
      const diagram = byId("diagram");
      offerDownload(
        format,
        () => `-${diagram.value}.${format}`,
        () =>
          call(`verify/diagrams/${diagram.value}`, {
            ...this.request,
            query: { ...this.request.query, format, score: chosenScore() },
          }),
      );
    }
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
      offerScore();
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
