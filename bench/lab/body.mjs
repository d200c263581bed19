/**
 * A JSON body of `bytes` bytes whose text compresses about as badly as real data.
 * @param {number} bytes
 */
export function sampleBody(bytes) {
  let [text, state] = ['', 1];
  while (text.length < bytes) {
    state = (state * 48271) % 2147483647;
    text += `${state.toString(36)} `;
  }
  const wrap = (/** @type {string} */ description) =>
    JSON.stringify({ type: 'tender.published', data: { description } });
  return wrap(text.slice(0, bytes - wrap('').length));
}

export const kibibyte = sampleBody(1024);
export const smallBody = sampleBody(100);
