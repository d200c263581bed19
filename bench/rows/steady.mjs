// The highest rate at which publishing and delivery keep pace with each other.
import pg from 'pg';
import { kibibyte } from '../lab/body.mjs';
import { commitsPerSecond } from '../lab/database.mjs';
import { quantile } from '../lab/numbers.mjs';
import { timesPeer } from '../report/bars.mjs';
import { runningWorker, targetUrl } from './publish.mjs';
/** @import { Row } from '../types.js' */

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
 * Publishes flat out first, which settles it if the worker keeps up. Otherwise it halves the range down to a tenth.
 * @param {(rate?: number) => Promise<{ perSecond: number, steady: boolean }>} probe
 */
async function highestSteadyRate(probe) {
  const flatOut = await probe();
  if (flatOut.steady) return flatOut.perSecond;
  let [best, low, high] = [0, flatOut.perSecond * 0.4, flatOut.perSecond];
  for (let probes = 0; probes < 8 && (!best || high - low > high * 0.1); probes++) {
    const rate = (low + high) / 2;
    const { perSecond, steady } = await probe(rate);
    if (steady) [best, low] = [Math.max(best, perSecond), rate];
    else high = rate;
    if (!best) low = Math.min(low, high * 0.7);
  }
  return best;
}

/** @type {Row} */
export const steadyRow = {
  name: 'steady',
  withPeers: true,
  lines: [
    {
      figure: 'rate',
      label: 'Highest steady rate, one message a commit, with p99 under 1 s',
      unit: 'per s',
      must: timesPeer(2),
      goal: timesPeer(3),
    },
  ],
  async measure(lab, contestant) {
    const urls = lab.sink.urls('timed', targets);
    const database = await runningWorker(lab, contestant, urls);
    const statement = contestant.publishing({ target: ':target', url: targetUrl(urls), body: stampedBody });
    const rate = await highestSteadyRate(async (pace) => {
      await lab.sink.takeTimings();
      const before = await lab.sink.received();
      const { perSecond, commits } = await commitsPerSecond(lab, database, statement, {
        clients: 16,
        seconds: lab.seconds(4),
        targets,
        rate: pace,
      });
      await lab.sink.untilReceived(before + commits);
      return { perSecond, steady: isSteady(await lab.sink.takeTimings()) };
    });
    return { rate };
  },
};
