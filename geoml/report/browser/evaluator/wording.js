// Numbers and lists as geoml/wording.py writes them, so that a reason reads the same in both.

const SMALLEST_POWER = -4;
const LARGEST_POWER = 9;
const MOST_JOINED = 12;
const ALL_DIGITS = 60;

const powerOf = (value, digits) => Number(value.toExponential(digits - 1).split("e")[1]);

/** Python rounds an exact half to the even digit, and JavaScript away from 0. */
function toEven(value, digits) {
  const exact = Math.abs(value).toExponential(ALL_DIGITS).replace(".", "");
  return /^[02468]50*e/.test(exact.slice(digits - 1)) ? value * (1 - Number.EPSILON) : value;
}

function fixed(value, places) {
  return toEven(value, powerOf(value, ALL_DIGITS) + 1 + places).toFixed(places);
}

/** Python's format "g". */
export function compact(value, digits) {
  const power = powerOf(value, digits);
  if (power >= SMALLEST_POWER && power < digits) return String(Number(fixed(value, digits - 1 - power)));
  const [mantissa, exponent] = toEven(value, digits)
    .toExponential(digits - 1)
    .split("e");
  return `${Number(mantissa)}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
}

const shortExponent = (text) => text.replace(/e\+?(-?)0*(?=\d)/, "e$1");

export function rounded(value, digits) {
  if (!Number.isFinite(value)) return "undefined";
  if (value === 0) return "0";
  const power = powerOf(value, digits);
  if (power >= SMALLEST_POWER && power < LARGEST_POWER) return fixed(value, Math.max(0, digits - 1 - power));
  return shortExponent(toEven(value, digits).toExponential(digits - 1));
}

export function asMeasured(value) {
  const isLarge = Math.abs(value) >= 1e5 && Math.abs(value) < 10 ** LARGEST_POWER;
  return isLarge ? fixed(value, 0) : shortExponent(compact(value, 6));
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function joined(texts) {
  if (texts.length > MOST_JOINED) {
    return `${texts.slice(0, MOST_JOINED).join(", ")} and ${texts.length - MOST_JOINED} more`;
  }
  return texts.length > 1 ? `${texts.slice(0, -1).join(", ")} and ${texts.at(-1)}` : texts.join("");
}
