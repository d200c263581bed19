// Milliseconds from sending the publishing statement to the request's arrival, at a steady rate.
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { publishInBulk } from '../contestants/depesche.mjs';
import { smallBody } from '../lab/body.mjs';
import { quantile } from '../lab/numbers.mjs';
import { timesPeer, under } from '../report/bars.mjs';
/** @import { Database } from '../lab/database.mjs' */
/** @import { Lab } from '../lab/lab.mjs' */
/** @import { Contestant, Row } from '../types.js' */

/**
 * Publishes to target 0, the lab's timing receiver. The first second only warms up.
 * @param {Lab} lab @param {Contestant} contestant @param {Database} database @param {number} perSecond
 */
async function latency(lab, contestant, database, perSecond) {
  const pool = new pg.Pool({ connectionString: database.url });
  // end() returns before its connections have closed, and dropping the database may then cut one off.
  pool.on('error', () => {});
  const statement = contestant.publishing({
    target: '0',
    url: pg.escapeLiteral(lab.receiver.url),
    body: '$1',
  });
  const publish = (/** @type {number} */ n) =>
    pool.query(statement, [JSON.stringify({ n, sent: performance.now() })]);
  try {
    await publish(-1);
    await lab.receiver.take(1); // The worker is up.

    const [start, count] = [performance.now(), perSecond * (lab.seconds(4) + 1)];
    const publishing = [];
    for (let n = 0; n < count; n++) {
      const early = start + (n * 1000) / perSecond - performance.now();
      if (early > 0) await sleep(early);
      publishing.push(publish(n));
    }
    await Promise.all(publishing);
    const delays = (await lab.receiver.take(count))
      .filter(({ n }) => n >= perSecond)
      .map(({ sent, arrived }) => arrived - sent);
    return { p50: Number(quantile(delays, 0.5)), p99: Number(quantile(delays, 0.99)) };
  } finally {
    await pool.end();
  }
}

/** @type {(perSecond: number) => Row} */
const latencyRow = (perSecond) => ({
  name: `latency-${perSecond}`,
  withPeers: true,
  lines: [
    {
      figure: 'p99',
      label: `Publish to arrival, p99, at ${perSecond.toLocaleString('en')}/s`,
      unit: 'ms',
      lowerIsBetter: true,
      must: timesPeer(1),
      goal: under(5),
    },
  ],
  async measure(lab, contestant) {
    const database = await lab.copyOf(contestant.name, (template) =>
      contestant.install(lab, template, [lab.receiver.url]),
    );
    contestant.startWorker(lab, database);
    return latency(lab, contestant, database, perSecond);
  },
});

/** @type {Row} */
const isolationRow = {
  name: 'isolation',
  lines: [
    {
      figure: 'p99',
      label: "A healthy target's p99 beside a 500,000 backlog and 1,000 hanging targets",
      unit: 'ms',
      lowerIsBetter: true,
      must: under(100),
      goal: under(20),
    },
  ],
  async measure(lab, depesche) {
    const hanging = lab.sink.urls('slow', lab.scaled(1000), 30);
    const database = await lab.copyOf(depesche.name, async (template) => {
      await depesche.install(lab, template, [lab.receiver.url, ...lab.sink.urls('fast', 1), ...hanging]);
      await publishInBulk(template, { first: 1, targets: 1, each: lab.scaled(500_000), body: smallBody });
      await publishInBulk(template, { first: 2, targets: hanging.length, each: 20, body: smallBody });
    });
    depesche.startWorker(lab, database);
    return latency(lab, depesche, database, 200);
  },
};

export const latencyRows = [latencyRow(200), latencyRow(1000), isolationRow];
