// The highest rate at which publishing and delivery keep pace with each other.
import pg from 'pg';
import { kibibyte } from '../lab/body.mjs';
import { commitsPerSecond } from '../lab/database.mjs';
import { quantile } from '../lab/numbers.mjs';
import { timesPeer } from '../report/bars.mjs';
import { runningWorker, targetUrl } from './publish.mjs';
/** @import { Row } from '../types.js' */

/**
 * Publishes for a while, at `rate` or flat out. `overall` also counts the time until the last arrival.
 * @typedef {(seconds: number, rate?: number) => Promise<{ perSecond: number, overall: number, steady: boolean }>} Probe
 */

const targets = 100;
const stampedBody = `'{"sent":' || extract(epoch FROM statement_timestamp()) || ',' || ${pg.escapeLiteral(kibibyte.slice(1))}`;

/**
 * A short run can stay under a second while its backlog grows, so the delay must also have stopped growing.
 * @param {{ sent: number, arrived: number }[]} timings
 */
function isSteady(timings) {
  const delays = timings.sort((a, b) => a.sent - b.sent).map(({ sent, arrived }) => arrived - sent);
  const quarter = (/** @type {number} */ n) =>
    Number(quantile(delays.slice((delays.length * n) / 4, (delays.length * (n + 1)) / 4), 0.5));
  return Number(quantile(delays, 0.99)) < 1 && quarter(3) - quarter(1) < 0.1;
}

/**
 * A burst shows about where the limit is. From there it steps up or down until it has a steady and an
 * unsteady rate, and narrows those to a twentieth.
 * @param {Probe} probe @param {number} seconds
 */
async function highestSteadyRate(probe, seconds) {
  let [best, low, high] = [0, 0, Infinity];
  let rate = (await probe(1)).overall * 1.1;
  for (let probes = 0; probes < 10 && low < high * 0.95; probes++) {
    const { perSecond, steady } = await probe(seconds, rate);
    if (steady) {
      [best, low] = [Math.max(best, perSecond), rate];
      if (perSecond < rate * 0.95) break; // Publishing can go no faster.
    } else {
      high = Math.min(rate, perSecond);
    }
    rate = Math.min(low ? (low + high) / 2 : high * 0.83, rate * 1.2);
  }
  return best;
}

/** @type {(name: string, count: number, what: string) => Row} */
const steadyRow = (name, count, what) => ({
  name,
  withPeers: true,
  lines: [
    {
      figure: 'rate',
      label: `Highest steady rate with p99 under 1 s, ${what} a commit`,
      unit: 'per s',
      must: timesPeer(2),
      goal: timesPeer(3),
    },
  ],
  async measure(lab, contestant) {
    const urls = lab.sink.urls('timed', targets);
    const database = await runningWorker(lab, contestant, urls);
    const message = { target: ':target', url: targetUrl(urls), body: stampedBody };
    const statement =
      count === 1 ? contestant.publishing(message) : contestant.publishingMany(message, count);
    /** @type {Probe} */
    const probe = async (seconds, rate) => {
      await lab.sink.takeTimings();
      const [before, start] = [await lab.sink.received(), performance.now()];
      const load = { clients: 16, seconds, targets, rate: rate && rate / count };
      const { perSecond, commits } = await commitsPerSecond(lab, database, statement, load);
      await lab.sink.untilReceived(before + commits * count);
      const overall = ((commits * count) / (performance.now() - start)) * 1000;
      return { perSecond: perSecond * count, overall, steady: isSteady(await lab.sink.takeTimings()) };
    };
    return { rate: await highestSteadyRate(probe, lab.seconds(4)) };
  },
});

export const steadyRows = [
  steadyRow('steady', 1, 'one message'),
  steadyRow('steady-bulk', 20, '20 messages'),
];
