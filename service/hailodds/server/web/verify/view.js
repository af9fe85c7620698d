// The Verify view: a table and a choice of its columns give a report.

import { call, callForJson, exampleFile } from "../shared/api.js";
import { byId, fill, hint, offer, reveal, table, warningList } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { DropZone } from "../shared/files.js";
import { Job } from "../shared/job.js";
import { remember } from "../shared/memory.js";
import { onModelsChange } from "../shared/models.js";
import { listed, sentence } from "../shared/words.js";
import { VerifyForm } from "./form.js";
import { Report } from "./report.js";

const EXAMPLE = {
  values: { kind: "prediction", model: "sars-mlp" },
  columns: { observations: ["observed_size_mm"], blocks: ["day"] },
};
const MAX_TITLE_CHARACTERS = 200;

export function startVerify({ kinds, scores }) {
  const [view, status] = [byId("verify-view"), byId("verify-status")];
  const [reading, scoring] = [new Job(byId("table-field")), new Job(byId("verify-button"))];
  const form = new VerifyForm(kinds);
  const report = new Report(scores, (message) => form.reword(message));
  let place = {}; // where the table is in the file: its `sheet`, and a column `containing` its header
  let lastName;
  let earlier; // the `choices` that were made for another file, and its `name`

  const zone = new DropZone("table", () => {
    // A mended file keeps its choices. Another gets them only if the user asks.
    if (zone.file.name !== lastName) {
      const isChosen = Object.keys(form.choices.columns).length > 0;
      if (isChosen) earlier = { name: lastName, choices: form.choices };
      [form.choices, place] = [{ values: {}, columns: {} }, {}];
    }
    read();
  });

  function reset() {
    scoring.cancel();
    clearErrors(view);
    report.hide();
    status.textContent = "";
  }

  function read(then) {
    lastName = zone.file.name;
    reset();
    byId("verify-form").hidden = true;
    fill(byId("preview"));
    byId("containing").value = place.containing ?? "";
    byId("header-field").hidden = false;
    reading.run(
      (signal) => callForJson("tables/columns", { file: zone.file, query: place, signal }),
      {
        done: (found) => {
          layOut(found);
          then?.();
        },
        failed: (problems) => {
          delete place.sheet;
          showErrors(problems, byId("table-error"));
        },
      },
    );
  }

  function layOut({ columns, rows, sheets, sheet, warnings }) {
    offer(
      byId("sheet"),
      sheets.map((name) => [name, name]),
      sheet,
    );
    byId("sheet").closest(".field").hidden = sheets.length < 2;
    if (columns.includes("expected_size_mm")) form.choices.values.kind ??= "prediction";
    form.layOut(columns);
    const lost = form.lostColumns.map((name) => `“${name}”`);
    const notes = [
      ...warnings.map((text) => sentence(form.reword(text))),
      lost.length > 0 && `This file lacks ${listed(lost)}, chosen earlier.`,
    ];
    fill(
      byId("preview"),
      rows.length ? table("The first rows", columns, rows) : hint(`It has ${listed(columns)}.`),
      warningList(notes.filter(Boolean)),
    );
    byId("same-choices").hidden = !earlier;
    byId("same-choices").textContent = `Use the choices made for ${earlier?.name}`;
    byId("verify-form").hidden = false;
  }

  const currentQuery = () => ({ ...form.query, sheet: place.sheet });

  function showStatus() {
    if (!report.request) return;
    const isCurrent = JSON.stringify(report.request.query) === JSON.stringify(currentQuery());
    status.textContent = isCurrent
      ? "The report is below."
      : "The report below is for your earlier choices. Verify again.";
    byId("report-card").classList.toggle("outdated", !isCurrent);
  }

  function verify() {
    reset();
    status.textContent = "Scoring and drawing…";
    const request = { file: zone.file, query: currentQuery() };
    const title = [...`Verification of ${zone.file.name}`].slice(0, MAX_TITLE_CHARACTERS).join("");
    const query = { ...request.query, title };
    const work = (signal) => {
      form.checkLists();
      return call("verify/report", { ...request, query, signal });
    };
    scoring.run(work, {
      done: (html) =>
        report.show(html, request, () => {
          showStatus();
          reveal(status);
        }),
      failed: (problems) => {
        reset();
        const slot = form.showErrors(problems);
        reveal(slot.closest(".field") ?? slot);
      },
    });
  }

  byId("verify-example").addEventListener("click", () => {
    clearErrors(view);
    reading.run((signal) => exampleFile("forecasts.csv", signal), {
      done: (file) => {
        [form.choices, place] = [structuredClone(EXAMPLE), {}];
        zone.hold(file);
        read(verify);
      },
      failed: (problems) => showErrors(problems, byId("table-error")),
    });
  });
  byId("same-choices").addEventListener("click", () => {
    [form.choices, earlier] = [earlier.choices, undefined];
    read();
  });
  for (const name of ["containing", "sheet"]) {
    byId(name).addEventListener("change", ({ target }) => {
      place[name] = target.value;
      read();
    });
  }
  byId("verify-form").addEventListener("input", showStatus);
  byId("verify-form").addEventListener("submit", verify);
  onModelsChange(() => form.layOut());

  const state = () => ({
    file: zone.state,
    place,
    choices: form.choices,
    hadReport: Boolean(report.request),
  });
  const saved = remember("verify", state);
  if (!saved) return;
  [form.choices, place, lastName] = [saved.choices, saved.place, saved.file?.name];
  zone.restore(saved.file);
  if (zone.file) read(saved.hadReport ? verify : undefined);
}
