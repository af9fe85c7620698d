// The Map view: a model run gives a map of any field, and forecasts for a point and for sites.
// The map, the point, the sites and the downloads all follow one query.

import { byId, reveal } from "../shared/dom.js";
import { clearErrors, showErrors } from "../shared/errors.js";
import { downloadOnClick, fileName } from "../shared/files.js";
import { Job, TYPING_PAUSE_MS } from "../shared/job.js";
import { remember } from "../shared/memory.js";
import { cardNamed } from "../shared/models.js";
import { onUnitsChange } from "../shared/units.js";
import { Choices } from "./choices.js";
import { decoded, showMap } from "./picture.js";
import { Point } from "./point.js";
import { NETCDF } from "./run.js";
import { Sites } from "./sites.js";
import { Source } from "./source.js";

const PICTURES = { png: "image/png", svg: "image/svg+xml", geojson: "application/geo+json" };

/** A forecast file may come from a bundle that this service lacks. */
function cardOf({ model, bundle_sha256, classes, fields }) {
  const card = cardNamed(model);
  if (card?.bundle_sha256 === bundle_sha256) return card;
  const has = (field) => fields.some(({ name }) => name === field);
  const edges = has("expected_size_mm") ? [] : null;
  return { classes, task: "classes", edges, predictors: [], occurrence: has("p_severe_hail") };
}

function allowActions(areAllowed) {
  for (const id of ["map-actions", "map-zoom"]) byId(id).disabled = !areAllowed;
}

export function startMap() {
  const box = byId("map-card");
  const drawing = new Job(byId("map-answer"));
  const choices = new Choices(draw);
  const point = new Point((time) => choices.choose("time", time, TYPING_PAUSE_MS));
  const sites = new Sites();
  let run;
  let shown; // the map on show

  const source = new Source({
    received() {
      choices.state = {};
      point.at = null;
    },
    changed(newest) {
      run = newest;
      drawing.cancel();
      follow(undefined);
      box.hidden = !run;
      draw();
    },
  });

  function follow(map) {
    shown = map;
    byId("map-figure").hidden = !map;
    allowActions(Boolean(map));
    point.follow(map);
    sites.follow(map);
  }

  function draw(pauseMs) {
    if (!run) return;
    const work = async (signal) => {
      const { query, reply } = await choices.resolve(run, signal);
      const picture = await run.ask(query, { accept: PICTURES.png, signal });
      return [await decoded(picture), { run, query, reply, card: cardOf(reply) }];
    };
    const done = ([image, map]) => {
      const isFirst = !shown;
      showMap(image, map.reply);
      follow(map);
      if (isFirst) reveal(box, { toTop: true });
    };
    const failed = (problems) => {
      follow(undefined);
      showProblems(problems);
    };
    clearErrors(box);
    allowActions(false);
    drawing.run(work, { pauseMs, done, failed });
  }

  const showProblems = (problems) =>
    reveal(showErrors(problems, byId("map-error"), { within: box }));

  /** What sets this map apart from others of its run. */
  const marks = ({ field = "outlook", daily, time, members, region }) => [
    field,
    daily && "day",
    time,
    members && (members === "max" ? members : `member-${members}`),
    region?.join("_"),
  ];

  for (const [ending, accept] of Object.entries(PICTURES)) {
    downloadOnClick(byId(`map-${ending}`), byId("map-download-error"), async () => ({
      name: fileName(run.file, marks(shown.query), ending),
      blob: await run.ask(shown.query, { accept }),
    }));
  }
  downloadOnClick(byId("map-nc"), byId("map-download-error"), async () => {
    const { daily, members, region } = shown.query;
    const query = { daily, members, region };
    const isWhole = !Object.values(query).some(Boolean);
    return {
      name: fileName(run.file, marks({ ...query, field: null }), "nc"),
      blob: isWhole ? run.file : await run.ask(query, { accept: NETCDF }),
    };
  });
  byId("map-zoom").addEventListener("click", () => choices.zoom(shown.reply.map, point.marked));
  byId("region-form").addEventListener("submit", () => {
    clearErrors(box);
    try {
      choices.cutAsTyped();
      reveal(box);
    } catch (problems) {
      showProblems(problems);
    }
  });
  onUnitsChange(() => {
    point.forgetChart();
    draw();
  });

  const saved = remember("map", () => ({
    source: source.state,
    choices: choices.state,
    at: point.at,
    sites: sites.state,
  }));
  [choices.state, point.at, sites.state] = [saved?.choices ?? {}, saved?.at, saved?.sites ?? ""];
  source.restore(saved?.source);
}
