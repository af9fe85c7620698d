// What to map: a field, a time or a day, the members and a region.

import { problem } from "../shared/api.js";
import { byId, fill, offer } from "../shared/dom.js";
import { edgeFields } from "../shared/position.js";
import { readAll } from "../shared/quantity.js";
import { SIZE, WIND } from "../shared/units.js";
import { briefUtc } from "../shared/words.js";
import { readerOf } from "./point.js";

const MENUS = ["field", "daily", "time", "members"];
const START_HOURS = [12, ...[...Array(24).keys()].filter((hour) => hour !== 12)];
const NARROWEST_DEGREES = 1;
const menu = (name) => byId(`map-${name}`);

export class Choices {
  #values = {};
  #edges = edgeFields("region");
  #region;
  #changed;

  constructor(changed) {
    this.#changed = changed;
    fill(
      byId("region-fields"),
      this.#edges.map(({ node }) => node),
    );
    for (const name of MENUS) {
      menu(name).addEventListener("change", ({ target }) => this.choose(name, target.value));
    }
    byId("map-whole").addEventListener("click", () => this.#cut(undefined));
  }

  get state() {
    return { values: this.#values, region: this.#region };
  }

  set state({ values = {}, region }) {
    this.#values = values;
    this.#setRegion(region);
  }

  choose(name, value, pauseMs) {
    if (name === "daily") this.#values.time = "";
    this.#values[name] = menu(name).value = value;
    this.#changed(pauseMs);
  }

  /** Map the box that is typed, or throw what is wrong with it. */
  cutAsTyped() {
    const box = readAll(this.#edges);
    if (box.south >= box.north) throw problem("It must lie north of the south edge.", "north");
    if (box.west === box.east) throw problem("It must differ from the west edge.", "east");
    this.#cut(box);
  }

  /** Halve a frame, about a position or else its middle. */
  zoom({ south, west, north, east }, centre) {
    const half = (low, high, middle = (low + high) / 2) => {
      const span = Math.min(high - low, Math.max((high - low) / 2, NARROWEST_DEGREES));
      const start = Math.min(Math.max(middle - span / 2, low), high - span);
      return [start, start + span].map((degrees) => Math.round(degrees * 100) / 100);
    };
    [south, north] = half(south, north, centre?.latitude);
    [west, east] = half(west, east, centre?.longitude).map((at) => (at > 180 ? at - 360 : at));
    this.#cut({ south, west, north, east });
  }

  /** The query that the choices amount to, and its JSON reply. A choice that the run lacks lapses. */
  async resolve(run, signal) {
    const whole = await run.ask({}, { signal });
    const { field: named, daily, time, members } = this.#values;
    const field = whole.fields.find(({ name }) => name === named);
    const unit = field?.unit === WIND.base ? WIND : SIZE;
    const query = {
      field: field?.name,
      daily: daily || undefined,
      members: (whole.members.length > 1 && members) || undefined,
      region: this.#region && this.#edges.map(({ name }) => this.#region[name]),
      display: unit.isOther ? "us" : undefined,
    };
    const hasDays = Boolean(query.daily) || whole.daily != null;
    const { times } = query.daily ? await run.ask({ daily }, { signal }) : whole;
    // A point's forecast must be able to tell which time such a map shows there.
    const hasPeak = !hasDays && times.length > 1 && Boolean(readerOf(query.field, whole));
    if (times.includes(time)) query.time = time;
    else if (!hasPeak && times.length > 1) query.time = times[0];
    if (!signal.aborted) this.#offer(whole, query, { times, hasDays, hasPeak });
    return { query, reply: await run.ask(query, { signal }) };
  }

  #offer({ fields, members, daily }, query, { times, hasDays, hasPeak }) {
    const named = fields.filter(({ name }) => name !== "cause");
    offer(
      menu("field"),
      [["", "Outlook"], ...named.map(({ name, description }) => [name, description])],
      query.field,
    );
    const days = (daily == null ? START_HOURS : [daily]).map((hour) => [
      daily == null ? String(hour) : "",
      `Days from ${hour} UTC`,
    ]);
    offer(menu("daily"), daily == null ? [["", "Each time"], ...days] : days, query.daily);
    const peak = query.field ? "Largest of all" : "Peak of all";
    offer(
      menu("time"),
      [...(hasPeak ? [["", peak]] : []), ...times.map((time) => [time, briefUtc(time)])],
      query.time,
    );
    menu("time").labels[0].textContent = hasDays ? "Day from" : "Time";
    const numbers = members.map((number) => [String(number), `Member ${number}`]);
    const most = query.field ? "Largest" : "Most dangerous";
    offer(menu("members"), [["", "Mean"], ["max", most], ...numbers], query.members);
    const isOffered = { daily: times.length, time: times.length, members: members.length > 1 };
    for (const [name, is] of Object.entries(isOffered)) menu(name).closest(".field").hidden = !is;
  }

  #cut(region) {
    this.#setRegion(region);
    this.#changed();
  }

  #setRegion(region) {
    this.#region = region;
    for (const each of this.#edges) each.value = region?.[each.name];
    byId("map-whole").hidden = !region;
  }
}
