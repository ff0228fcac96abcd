const ARRAYS = { f4: Float32Array, f8: Float64Array, i4: Int32Array };

/** Replace Plotly's base64 arrays by typed arrays, at any depth. */
export function unpack(value) {
  if (Array.isArray(value)) return value.map(unpack);
  if (value?.constructor !== Object) return value;
  if (value.bdata === undefined) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unpack(item)]));
  }
  const text = atob(value.bdata);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const flat = new ARRAYS[value.dtype](bytes.buffer);
  if (!value.shape) return flat;
  const [rows, columns] = value.shape.split(",").map(Number);
  return Array.from({ length: rows }, (_, i) => flat.subarray(i * columns, (i + 1) * columns));
}
