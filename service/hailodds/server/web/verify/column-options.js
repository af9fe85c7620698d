// The options that say where in a file a kind's data is. In NetCDF, variables stand for columns.
//
// With `columns`, an option is a choice of "one" or "several" of the file's, or of those in `also`.
// With `isName`, the API takes it as one name rather than as a list.

import { mayBeDecimal } from "./controls.js";

const ARRANGEMENTS = [
  ["", "One system"],
  ["wide", "Several, side by side"],
  ["long", "Several, named in a column"],
];

const COUNTS = {
  name: "classes",
  label: "Columns of counts",
  columns: "several",
  hint: "Rows are observed; columns are forecast.",
};
const ACROSS = {
  name: "across",
  label: "Column of members, levels or classes",
  columns: "one",
  isName: true,
  hint: "Only for a long table, which has a row for each of them.",
};
const ON = {
  name: "on",
  label: "Columns that identify a case",
  columns: "several",
  isRare: true,
  hint: "By default, all that have no other use.",
};
const SYSTEMS = {
  patterns: {
    name: "systems",
    label: "The systems’ columns",
    hint: "A pattern for each system, such as gefs_*, ecmwf_*.",
  },
  long: { name: "systems", label: "Column of the systems’ names", columns: "one" },
};
const RANK_BY = {
  name: "rank_by",
  label: "Rank by",
  isRare: true,
  hint: "A score’s name, such as brier or mae.",
};
const REFERENCE_SYSTEM = {
  name: "reference",
  label: "Reference system",
  isRare: true,
  hint: "The name of one to compare with.",
};

export const hasRows = (shape) => shape === "row" || shape === "outcomes";

/** `asHint` turns the catalogue's description of forecasts or observations into a hint. */
export function dataOptions(kind, { arrangement = "", threshold = "", across }, asHint) {
  if (kind.forecasts === "counts") return [COUNTS];
  const isGrid = kind.forecasts === "grid";
  const isByModel = kind.options.includes("model");
  const chooser = (name, subject, several, words) => ({
    name,
    label: `${subject} ${isGrid ? "variable" : "column"}${several ? "s" : ""}`,
    columns: several ? "several" : "one",
    hint: !isGrid && asHint(words),
  });
  // With several thresholds, a probability comes for each.
  const isList = threshold.includes(",") && !mayBeDecimal(threshold, true);
  const isRow = hasRows(kind.forecasts) || (kind.name === "binary" && isList);
  const mayBeLong = hasRows(kind.forecasts) && !hasRows(kind.observations) && !isByModel;
  const isAcross = mayBeLong && across !== undefined;
  const several = isRow && !isAcross;
  const arrangements = ARRANGEMENTS.filter(([name]) => !(name === "long" && isGrid));
  const isWide = arrangement === "wide";
  const isLong = arrangement === "long" && !isGrid;
  const reference = chooser("reference", "Reference", several, "a second forecast to compare with");
  return [
    { name: "arrangement", label: "Systems", choices: arrangements, isPageOnly: true },
    isLong && SYSTEMS.long,
    mayBeLong && ACROSS,
    isWide && (several ? SYSTEMS.patterns : chooser("systems", "System", true, kind.forecasts_are)),
    !isWide && !isByModel && chooser("forecasts", "Forecast", several, kind.forecasts_are),
    chooser("observations", "Observation", hasRows(kind.observations), kind.observations_are),
    isLong ? REFERENCE_SYSTEM : { ...reference, isRare: true },
    (isWide || isLong) && RANK_BY,
    (isLong || isAcross) && ON,
  ].filter(Boolean);
}

export function groupOptions({ forecasts }) {
  if (forecasts === "counts") return [];
  const isGrid = forecasts === "grid";
  const rare = { columns: "one", isRare: true, isName: true };
  return [
    {
      name: "blocks",
      label: "Resample together by",
      columns: "one",
      also: ["none"],
      hint: "By default the day, if a column has dates. With none, each case stands alone.",
    },
    {
      name: "by",
      label: "Strata",
      columns: "several",
      isRare: true,
      hint: "Also score each of their values alone, such as each lead time.",
    },
    { name: "weights", label: "Weights", ...rare, also: isGrid ? ["cos_latitude"] : [] },
    isGrid && { name: "mask", label: "Mask", ...rare, hint: "Not 0 where a cell is scored." },
  ].filter(Boolean);
}
