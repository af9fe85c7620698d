// Fields for a latitude and a longitude.

import { Quantity } from "./quantity.js";
import { Unit } from "./units.js";

const FIELDS = [
  {
    name: "latitude",
    label: "Latitude",
    unit: new Unit("°N"),
    minimum: -90,
    maximum: 90,
    hint: "South is negative.",
  },
  {
    name: "longitude",
    label: "Longitude",
    unit: new Unit("°E"),
    minimum: -180,
    maximum: 360,
    hint: "West is negative.",
  },
];

export const positionFields = (idPrefix) =>
  FIELDS.map((layout) => new Quantity({ id: `${idPrefix}-${layout.name}`, ...layout }));
