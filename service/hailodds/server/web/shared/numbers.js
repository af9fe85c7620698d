// Reading and writing numbers.

const whole = (percentage, share) => {
  // Never round to a certainty that the forecast does not claim.
  if (percentage === 0 && share > 0) return "<1 %";
  if (percentage === 100 && share < 1) return ">99 %";
  return `${percentage} %`;
};

export const percent = (share) => whole(Math.round(share * 100), share);

/** Whole numbers that add up to `total`: those with the largest remainders are rounded up. */
export function apportioned(values, total) {
  const floors = values.map(Math.floor);
  const order = [...values.keys()].sort((a, b) => values[b] - floors[b] - (values[a] - floors[a]));
  const raised = order.slice(0, Math.max(0, total - sum(floors)));
  return floors.map((floor, index) => floor + raised.includes(index));
}

/** Shares of one whole, as percentages that add up to 100. */
export const percentages = (shares) =>
  apportioned(
    shares.map((share) => share * 100),
    100,
  ).map((each, at) => whole(each, shares[at]));

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const rounded = (value, digits = 4) => String(Number(value.toPrecision(digits)));

/** A tie goes to the even digit, as in the diagrams and the command, and not up as by toFixed. */
export function fixed(value, decimals) {
  const [size, scale] = [Math.abs(value), 10 ** decimals];
  const isTie = (size * 2 ** (decimals + 1)) % 2 === 1;
  const text = (isTie ? (2 * Math.round((size * scale) / 2)) / scale : size).toFixed(decimals);
  return value < 0 && Number(text) ? `−${text}` : text;
}

export function signed(value, decimals) {
  const text = fixed(value, decimals);
  return Number(text) > 0 ? `+${text}` : text;
}

/** A typed number as `{ value }`, or why it is not one as `{ message }`. Its `unit` may follow. */
export function readNumber(typed, unit = "") {
  let text = typed.trim().replace("−", "-");
  if (unit && text.toLowerCase().endsWith(unit.toLowerCase())) {
    text = text.slice(0, -unit.length).trim();
  }
  if (!text) return { message: "Give a number." };
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return { message: `Write ${text.replace(",", "")} or ${text.replace(",", ".")}.` };
  }
  const value = Number(text.replace(",", "."));
  if (Number.isFinite(value)) return { value };
  return { message: unit ? `This is not a number in ${unit}.` : "This is not a number." };
}
