// Draws the rates that the peers were measured on too, as groups of bars.
import { rounded } from './table.mjs';
/** @import { Result } from './table.mjs' */

const [width, margin, barsStart, barsWidth, barHeight] = [760, 16, 130, 540, 18];
const colours = ['#0b6bcb', '#8a94a0', '#b9c0c8'];

/** @type {(results: Result[], contestants: string[]) => string} */
export function plot(results, contestants) {
  const shapes = [];
  let y = margin;
  for (const { label, medians, ratio } of results.filter(
    (result) => result.ratio && result.unit === 'per s',
  )) {
    const longest = Math.max(...contestants.map((name) => medians[name] ?? 0));
    shapes.push(
      `<text x="${margin}" y="${y + 13}" font-weight="600">${label}, per second (${ratio?.toFixed(1)}x)</text>`,
    );
    y += 22;
    for (const [n, name] of contestants.entries()) {
      const length = Math.round((barsWidth * (medians[name] ?? 0)) / longest);
      shapes.push(
        `<text x="${margin}" y="${y + 12}">${name}</text>`,
        `<rect x="${barsStart}" y="${y}" width="${length}" height="${barHeight - 3}" rx="2" fill="${colours[n]}"/>`,
        `<text x="${barsStart + length + 6}" y="${y + 12}">${rounded(medians[name])}</text>`,
      );
      y += barHeight;
    }
    y += 14;
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${y}" width="${width}" font-family="sans-serif" font-size="13" fill="#1c2430">`,
    '<title>Depesche beside its peers; longer is better</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...shapes,
    '</svg>\n',
  ].join('\n');
}
