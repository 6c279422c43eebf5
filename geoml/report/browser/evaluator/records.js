// The saved records, as export.py writes them. Each class is the twin of the Python record with its tag, whose
// docstring has the equation and its source. Python takes all rows at once; here `x` is one row.

export const RECORDS = {};

const ARRAY_TYPES = {
  float64: Float64Array,
  float32: Float32Array,
  int32: Int32Array,
  uint8: Uint8Array,
};

/** `saved.record` with its records as instances, its mappings as Maps, and its arrays as nested lists. */
export function revive(saved) {
  const arrays = saved.arrays.map(decodeArray);
  function build(value) {
    if (Array.isArray(value)) return value.map(build);
    if (value === null || typeof value !== "object") return value;
    if (value.type === "array") return arrays[value.index];
    if (value.type === "dict") return new Map(value.items.map(([key, item]) => [key, build(item)]));
    const record = value.type ? new RECORDS[value.type]() : {};
    for (const [field, item] of Object.entries(value)) record[field] = build(item);
    return record;
  }
  return build(saved.record);
}

function decodeArray({ dtype, shape, base64 }) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return nested(Array.from(new ARRAY_TYPES[dtype](bytes.buffer)), shape);
}

function nested(values, [length, ...rest]) {
  if (!rest.length) return values;
  const step = values.length / length;
  return Array.from({ length }, (_, index) => nested(values.slice(index * step, (index + 1) * step), rest));
}
