// How fast a worker empties a backlog.
import { publishInBulk } from '../contestants/depesche.mjs';
import { kibibyte, sampleBody } from '../lab/body.mjs';
import { cpuSecondsOfFamily } from '../lab/cpu.mjs';
import { peakMegabytes } from '../lab/support.mjs';
import { timesPeer, under } from '../report/bars.mjs';
/** @import { Database } from '../lab/database.mjs' */
/** @import { Lab } from '../lab/lab.mjs' */
/** @import { Contestant, Row } from '../types.js' */

/**
 * Starts a worker and waits for `count` requests. The costs are per request, the worker's start included.
 * @param {Lab} lab @param {Contestant} contestant @param {Database} database @param {number} count
 */
export async function drain(lab, contestant, database, count) {
  const before = { wal: await database.walPosition(), cpu: cpuSecondsOfFamily(lab.postgresPid) };
  /** @type {number | undefined} */
  let pid;
  const rate = await lab.sink.arrivalsPerSecond(
    count,
    () => ({ pid } = contestant.startWorker(lab, database)),
  );
  return {
    rate,
    megabytes: peakMegabytes(pid),
    workerMicroseconds: (cpuSecondsOfFamily(pid) * 1e6) / count,
    databaseMicroseconds: ((cpuSecondsOfFamily(lab.postgresPid) - before.cpu) * 1e6) / count,
    walBytes: ((await database.walPosition()) - before.wal) / count,
  };
}

/** @type {(shape: { messages: number, targets: number, body?: string }) => Row['measure']} */
const backlogOf =
  ({ messages, targets, body = kibibyte }) =>
  async (lab, contestant) => {
    const urls = lab.sink.urls('fast', lab.scaled(targets));
    const database = await lab.copyOf(contestant.name, async (template) => {
      await contestant.install(lab, template, urls);
      await contestant.fill(template, urls, lab.scaled(messages), body);
    });
    return drain(lab, contestant, database, lab.scaled(messages));
  };

export const usualDrain = backlogOf({ messages: 100_000, targets: 100 });

/** @type {(name: string, label: string, measure: Row['measure']) => Row} */
const variant = (name, label, measure) => ({
  name,
  withPeers: true,
  measure,
  lines: [{ figure: 'rate', label, unit: 'per s', must: timesPeer(1.5), goal: timesPeer(3) }],
});

const memory = { figure: 'megabytes', unit: 'MB', lowerIsBetter: true, must: under(64), goal: under(40) };

/** @type {Row[]} */
export const drainRows = [
  {
    name: 'drain',
    withPeers: true,
    measure: usualDrain,
    lines: [
      {
        figure: 'rate',
        label: 'Drain 100,000 × 1 KiB to 100 targets',
        unit: 'per s',
        must: timesPeer(2.2),
        goal: timesPeer(3),
      },
      { ...memory, label: 'Peak worker memory in that drain' },
      { figure: 'workerMicroseconds', label: 'Worker CPU per delivery', unit: 'µs', lowerIsBetter: true },
      { figure: 'databaseMicroseconds', label: 'Database CPU per delivery', unit: 'µs', lowerIsBetter: true },
      { figure: 'walBytes', label: 'WAL per delivery', unit: 'bytes', lowerIsBetter: true },
    ],
  },
  variant('one-target', 'The same to one target', backlogOf({ messages: 100_000, targets: 1 })),
  variant('many-targets', 'The same to 5,000 targets', backlogOf({ messages: 100_000, targets: 5000 })),
  variant(
    'large-bodies',
    'Drain 20,000 × 64 KiB',
    backlogOf({ messages: 20_000, targets: 100, body: sampleBody(65_536) }),
  ),
  variant('fan-out', 'Drain 100 messages, each fanned out to 1,000 targets', async (lab, contestant) => {
    const [messages, urls] = [100, lab.sink.urls('fast', lab.scaled(1000))];
    const database = await lab.copyOf(contestant.name, async (template) => {
      await contestant.install(lab, template, urls, true);
      await contestant.fanOut(template, urls, messages, kibibyte);
    });
    return drain(lab, contestant, database, messages * urls.length);
  }),
  {
    name: 'backlog-memory',
    lines: [{ ...memory, label: 'Peak worker memory over the first 100,000 of 1,000,000' }],
    async measure(lab, depesche) {
      const database = await lab.copyOf(depesche.name, async (template) => {
        await depesche.install(lab, template, lab.sink.urls('fast', 100));
        await publishInBulk(template, { first: 0, targets: 100, each: lab.scaled(10_000), body: kibibyte });
      });
      return drain(lab, depesche, database, lab.scaled(100_000));
    },
  },
];
