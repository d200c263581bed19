// The kinds of value that a line of the table must or should reach.
/** @import { Bar } from '../types.js' */

/** @type {(factor: number) => Bar} */
export const timesPeer = (factor) => ({
  text: `${factor}x`,
  limit: ({ betterPeer, lowerIsBetter }) =>
    betterPeer && (lowerIsBetter ? betterPeer / factor : betterPeer * factor),
});

/** @type {(factor: number, what: string, row: string, figure: string) => Bar} */
export const timesOwn = (factor, what, row, figure) => ({
  text: factor === 1 ? what : `${factor} × ${what}`,
  limit: ({ ours }) => {
    const reference = ours(row, figure);
    return reference && reference * factor;
  },
});

/** @type {(value: number) => Bar} */
export const under = (value) => ({ text: `under ${value}`, limit: () => value });

/** @type {(value: number) => Bar} */
export const atLeast = (value) => ({ text: value.toLocaleString('en'), limit: () => value });
