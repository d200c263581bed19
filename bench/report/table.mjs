// Turns the runs into medians, ratios and verdicts, and prints them as Markdown.
import { quantile } from '../lab/numbers.mjs';
/** @import { Bar, Row, Runs } from '../types.js' */

/**
 * @typedef {object} Result
 * @property {string} label
 * @property {string} unit
 * @property {Record<string, number | undefined>} medians by contestant
 * @property {number} [ratio] how many times better Depesche is than the better peer
 * @property {{ text: string, met?: boolean }} [must]
 * @property {{ text: string, met?: boolean }} [goal]
 */

/** @type {(rows: Row[], runs: Runs) => Result[]} */
export function summarise(rows, runs) {
  /** @type {(contestant: string, row: string, figure: string) => number | undefined} */
  const median = (contestant, row, figure) =>
    quantile(
      (runs[row]?.[contestant] ?? []).flatMap((figures) => figures[figure] ?? []),
      0.5,
    );
  const ours = median.bind(null, 'depesche');

  return rows.flatMap((row) =>
    row.lines.map(({ figure, label, unit, lowerIsBetter = false, must, goal }) => {
      const medians = Object.fromEntries(
        Object.keys(runs[row.name] ?? {}).map((name) => [name, median(name, row.name, figure)]),
      );
      const { depesche: value, ...peers } = medians;
      const betterPeer = quantile(
        Object.values(peers).flatMap((peer) => peer ?? []),
        lowerIsBetter ? 0 : 1,
      );
      const judge = (/** @type {Bar | undefined} */ bar) => {
        const limit = bar?.limit({ betterPeer, lowerIsBetter, ours });
        if (!bar || limit === undefined || value === undefined) return bar && { text: bar.text };
        return { text: bar.text, met: lowerIsBetter ? value <= limit : value >= limit };
      };
      const ratio = value && betterPeer && (lowerIsBetter ? betterPeer / value : value / betterPeer);
      return { label, unit, medians, ratio, must: judge(must), goal: judge(goal) };
    }),
  );
}

const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

/** @type {(value: number | undefined) => string} */
export const rounded = (value) => (value === undefined ? '' : threeDigits.format(value));

/** @type {(bar: Result['must']) => string} */
const verdict = (bar) =>
  bar?.met === undefined ? (bar?.text ?? '') : `${bar.text}: ${bar.met ? 'yes' : 'NO'}`;

/** @type {(results: Result[], contestants: string[]) => string} */
export function markdownTable(results, contestants) {
  const head = ['Work', 'Unit', ...contestants, 'Ratio', 'Must reach', 'Goal'];
  const body = results.map(({ label, unit, medians, ratio, must, goal }) => [
    label,
    unit,
    ...contestants.map((name) => rounded(medians[name])),
    ratio ? `${ratio.toFixed(2)}x` : '',
    verdict(must),
    verdict(goal),
  ]);
  const widths = head.map((title, column) =>
    Math.max(title.length, ...body.map((cells) => cells[column].length)),
  );
  return [head, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |\n`)
    .join('');
}
