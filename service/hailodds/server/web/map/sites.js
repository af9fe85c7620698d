// Named places: a table in, and a table of their forecasts out.

import { problem } from "../shared/api.js";
import { byId, fill, warningList } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { DropZone, downloadOnClick, fileName } from "../shared/files.js";
import { Job } from "../shared/job.js";
import { nameOf, sentence } from "../shared/words.js";
import { forecastTable } from "../results/series.js";
import { asMapped } from "./point.js";

const TABLES = {
  csv: "text/csv",
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
};
const TOO_LONG = [0, 400, 414, 431]; // how servers and proxies refuse a long address
const SAFE_CHARACTERS = 2000;

/** Sites as the API takes them. Lines that lack a header are given one. */
function withHeader(text) {
  const [first] = text.split("\n");
  const separator = ["\t", ";", ","].find((each) => first.split(each).length > 2);
  const hasHeader = /\blat(itude)?\b/i.test(text);
  if (!text.includes("\n") && separator !== "\t" && !hasHeader) return text;
  const header = ["name", "latitude", "longitude"].join(separator);
  return hasHeader ? `${text}\n` : `${header}\n${text}`;
}

export class Sites {
  #box = byId("sites-card");
  #job = new Job(byId("sites-answer"));
  #text = byId("sites");
  #map;

  constructor() {
    const isList = ({ name }) => /\.(csv|tsv|txt|xlsx?)$/i.test(name);
    const zone = new DropZone("sites-file", () => this.#read(zone.file), isList);
    byId("sites-form").addEventListener("submit", () => this.#forecast());
    this.#text.addEventListener("input", () => this.#clear());
    for (const [ending, accept] of Object.entries(TABLES)) {
      downloadOnClick(byId(`sites-${ending}`), byId("sites-error"), async () => ({
        name: fileName(this.#map.run.file, ["sites"], ending),
        blob: await this.#ask({ accept }),
      }));
    }
  }

  get state() {
    return this.#text.value;
  }

  set state(text) {
    this.#text.value = text;
  }

  follow(map) {
    this.#map = map;
    this.#box.hidden = !map;
    if (map && this.state.trim()) this.#forecast();
    else this.#clear();
  }

  #clear() {
    this.#job.cancel();
    clearErrors(this.#box);
    fill(byId("sites-result"));
  }

  #read(file) {
    const work = async () => {
      const text = await file.slice(0, 1e6).text();
      if (!/[\0\ufffd]/.test(text)) return text;
      throw problem(`Save ${file.name} as “CSV UTF-8”, or paste its cells here.`);
    };
    const done = (text) => {
      this.state = text;
      this.#forecast();
    };
    this.#job.run(work, { done, failed: (problems) => this.#failed(problems) });
  }

  async #ask(how) {
    const text = this.state.trim();
    if (!text) throw problem("Give at least one site.");
    const query = { ...asMapped(this.#map), sites: withHeader(text) };
    return this.#map.run.ask(query, how).catch((error) => {
      if (text.length < SAFE_CHARACTERS || !TOO_LONG.includes(error.status)) throw error;
      throw problem("The service did not take so long a list. Split it, or use hailodds grid.");
    });
  }

  #forecast() {
    const { card } = this.#map;
    const done = ({ forecasts, notes }) => {
      const names = forecasts.map((each) => [each.site, nameOf(each)].filter(Boolean).join(", "));
      const own = notes.filter((note) => !this.#map.reply.notes.includes(note));
      fill(
        byId("sites-result"),
        warningList(own.map(sentence)),
        forecasts.length > 0 && forecastTable("Site", forecasts, names, card),
      );
    };
    clearErrors(this.#box);
    this.#job.run((signal) => this.#ask({ signal }), {
      done,
      failed: (problems) => this.#failed(problems),
    });
  }

  #failed(problems) {
    this.#clear();
    showErrors(problems, byId("sites-error"), { within: this.#box });
  }
}
