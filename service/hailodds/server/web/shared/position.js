// Fields for a latitude and a longitude, and for the edges of a region.

import { Quantity } from "./quantity.js";
import { Unit } from "./units.js";
import { capitalised } from "./words.js";

const LATITUDE = { unit: new Unit("°N"), minimum: -90, maximum: 90 };
const LONGITUDE = { unit: new Unit("°E"), minimum: -180, maximum: 360 };

const fields = (idPrefix, layouts) =>
  Object.entries(layouts).map(
    ([name, layout]) =>
      new Quantity({ id: `${idPrefix}-${name}`, name, label: capitalised(name), ...layout }),
  );

export const positionFields = (idPrefix) =>
  fields(idPrefix, {
    latitude: { ...LATITUDE, hint: "South is negative." },
    longitude: { ...LONGITUDE, hint: "West is negative." },
  });

/** In the order of the API's `region`. */
export const edgeFields = (idPrefix) =>
  fields(idPrefix, { south: LATITUDE, west: LONGITUDE, north: LATITUDE, east: LONGITUDE });
