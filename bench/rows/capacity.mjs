// Slow receivers, several workers, and nothing to do.
import { setTimeout as sleep } from 'node:timers/promises';
import { publishInBulk } from '../contestants/depesche.mjs';
import { kibibyte } from '../lab/body.mjs';
import { cpuSecondsOfFamily } from '../lab/cpu.mjs';
import { peakMegabytes } from '../lab/support.mjs';
import { atLeast, timesOwn, under } from '../report/bars.mjs';
import { drain } from './drain.mjs';
/** @import { Row } from '../types.js' */

/** @type {Row} */
const slowRow = {
  name: 'slow-targets',
  lines: [
    {
      figure: 'rate',
      label: '2,000 targets that each take one second, once connected',
      unit: 'per s',
      must: atLeast(5000),
      goal: atLeast(10_000),
    },
    { figure: 'fromStart', label: 'The same over the first 160,000, handshakes included', unit: 'per s' },
  ],
  async measure(lab, depesche) {
    const urls = lab.sink.urls('slow', lab.scaled(2000), 1);
    const database = await lab.copyOf(depesche.name, async (template) => {
      await depesche.install(lab, template, urls);
      await publishInBulk(template, { first: 0, targets: urls.length, each: 150, body: kibibyte });
    });
    const { rate: fromStart, megabytes } = await drain(lab, depesche, database, 80 * urls.length);
    const before = await lab.sink.received();
    await sleep(4000);
    return { rate: ((await lab.sink.received()) - before) / 4, fromStart, megabytes };
  },
};

/** @type {Row} */
const poolRow = {
  name: 'pool',
  lines: [
    { figure: 'one', label: 'One worker, 100 in flight, receivers that take 200 ms', unit: 'per s' },
    { figure: 'four', label: 'Four such workers', unit: 'per s', must: timesOwn(3.5, 'one', 'pool', 'one') },
  ],
  async measure(lab, depesche) {
    const urls = lab.sink.urls('slow', 200, 0.2);
    const rateOf = async (/** @type {number} */ workers) => {
      const database = await lab.copyOf(depesche.name, async (template) => {
        await depesche.install(lab, template, urls);
        await publishInBulk(template, {
          first: 0,
          targets: urls.length,
          each: 50 * lab.seconds(3),
          body: kibibyte,
        });
      });
      await lab.sink.arrivalsPerSecond(1, () => {
        for (let n = 0; n < workers; n++) depesche.startWorker(lab, database, ['--max-in-flight', '100']);
      });
      await sleep(workers > 1 ? 3000 : 400); // They share the targets out.
      const before = await lab.sink.received();
      await sleep(lab.seconds(3) * 1000);
      const rate = ((await lab.sink.received()) - before) / lab.seconds(3);
      await lab.stopProcesses();
      return rate;
    };
    return { one: await rateOf(1), four: await rateOf(4) };
  },
};

/** @type {Row} */
const idleRow = {
  name: 'idle',
  lines: [
    {
      figure: 'percent',
      label: 'An idle worker with 100,000 targets, database included',
      unit: '% of a core',
      lowerIsBetter: true,
      must: under(2),
      goal: under(0.5),
    },
  ],
  async measure(lab, depesche) {
    const urls = lab.sink.urls('fast', lab.scaled(100_000));
    const database = await lab.copyOf(depesche.name, (template) => depesche.install(lab, template, urls));
    const { pid } = depesche.startWorker(lab, database);
    await sleep(2000);
    const used = () => cpuSecondsOfFamily(pid) + cpuSecondsOfFamily(lab.postgresPid);
    const [before, seconds] = [used(), lab.seconds(8)];
    await sleep(seconds * 1000);
    return { percent: ((used() - before) / seconds) * 100, megabytes: peakMegabytes(pid) };
  },
};

export const capacityRows = [slowRow, poolRow, idleRow];
