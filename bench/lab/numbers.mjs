/** @type {(values: number[], fraction: number) => number | undefined} */
export const quantile = (values, fraction) =>
  [...values].sort((a, b) => a - b)[Math.min(values.length - 1, Math.floor(fraction * values.length))];

/** @type {(values: number[]) => number} */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @type {(work: () => Promise<unknown>) => Promise<number>} */
export async function millisecondsOf(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
