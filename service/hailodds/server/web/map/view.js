// The Map view: a model file gives a map of any field, and a click gives a point's forecast.

import { call, callForJson, exampleFile } from "../shared/api.js";
import { byId, fill, offer, reveal, warningList } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { DropZone, downloadOnClick, stem } from "../shared/files.js";
import { Job } from "../shared/job.js";
import { remember } from "../shared/memory.js";
import { cardNamed, fromBundle, offerModels, onModelsChange } from "../shared/models.js";
import { showPicture } from "../shared/picture.js";
import { priorChoices } from "../shared/priors.js";
import { sentence, utc } from "../shared/words.js";
import { Point } from "./point.js";

const PATH = "predict/grid";
const CHOICES = ["model", "priors", "variables", "field", "time"];
const DOWNLOADS = { png: "image/png", svg: "image/svg+xml", nc: "application/x-netcdf" };

const control = (name) => byId(`map-${name}`);
const chosen = (...names) => Object.fromEntries(names.map((name) => [name, control(name).value]));

export function startMap() {
  const [view, card, image] = [byId("map-view"), byId("map-card"), byId("map-image")];
  const [reading, drawing] = [new Job(byId("grid-field")), new Job(byId("map-frame"))];
  const point = new Point();
  const zone = new DropZone("grid", () => {
    point.forget();
    card.hidden = true;
    read({ isAsked: true });
  });

  const request = (...more) => ({
    file: zone.file,
    query: chosen("model", "priors", "variables", ...more),
  });

  /** Ask what the file holds, then draw it. */
  function read({ isAsked = false, wanted = chosen("field", "time") } = {}) {
    if (!zone.file) return;
    const model = cardNamed(control("model").value);
    clearErrors(view);
    drawing.cancel();
    point.follow(undefined);
    showPicture(image);
    reading.run((signal) => fromBundle(model, callForJson(PATH, { ...request(), signal })), {
      done: (contents) => {
        layOut(contents, wanted);
        draw();
        point.follow({ request: request(), card: model, frame: contents.map });
        if (isAsked) reveal(card);
      },
      failed: (problems) => {
        card.hidden = true;
        showErrors(problems, byId("grid-error"), {
          slots: view.querySelectorAll("#map-source [data-error]"),
        });
      },
    });
  }

  function layOut({ fields, times, notes, made_up }, wanted) {
    const each = times.map((time) => [time, utc(time)]);
    const names = fields.map(({ name, description }) => [name, description]);
    offer(control("field"), names, wanted.field, "expected_size_mm");
    offer(
      control("time"),
      times.length === 1 ? each : [["", "The largest over all times"], ...each],
      wanted.time,
    );
    control("time").closest(".field").hidden = !times.length;
    byId("made-up").hidden = !made_up;
    fill(byId("map-notes"), warningList(notes.map(sentence)));
    card.hidden = false;
  }

  function draw() {
    clearErrors(card);
    drawing.run(
      (signal) => call(PATH, { ...request("field", "time"), accept: DOWNLOADS.png, signal }),
      {
        done: (blob) => {
          image.alt = `Map: ${control("field").selectedOptions[0].text}`;
          showPicture(image, blob);
        },
        failed: (problems) => {
          showPicture(image);
          showErrors(problems, byId("map-error"));
        },
      },
    );
  }

  function useModel(wanted = chosen("model", "priors")) {
    const model = offerModels(control("model"), (each) => each.takes_soundings, wanted.model);
    byId("map-model-hint").textContent = model.use_when ?? "";
    offer(control("priors"), priorChoices(model), wanted.priors);
    control("priors").closest(".field").hidden = !model.classes.length;
  }

  const changed = () => {
    useModel();
    read();
  };
  for (const name of ["model", "priors", "variables"])
    control(name).addEventListener("change", changed);
  for (const name of ["field", "time"]) control(name).addEventListener("change", draw);
  control("time").addEventListener("change", () => point.showTime());
  onModelsChange(changed);
  byId("map-example").addEventListener("click", () => {
    clearErrors(view);
    reading.run((signal) => exampleFile("grid.nc", signal), {
      done: (file) => {
        control("variables").value = "";
        zone.take(new File([file], "made-up.nc"));
      },
      failed: (problems) => showErrors(problems, byId("grid-error")),
    });
  });
  for (const [ending, accept] of Object.entries(DOWNLOADS)) {
    downloadOnClick(byId(`map-${ending}`), byId("map-error"), async () => {
      const asked = ending === "nc" ? request() : request("field", "time");
      return {
        name: `${stem(zone.file)}-hail.${ending}`,
        blob: await call(PATH, { ...asked, accept }),
      };
    });
  }

  const saved = remember("map", () => ({ file: zone.state, at: point.at, ...chosen(...CHOICES) }));
  useModel(saved ?? undefined);
  if (!saved) return;
  control("variables").value = saved.variables;
  zone.restore(saved.file);
  point.at = saved.at;
  read({ wanted: saved });
}
