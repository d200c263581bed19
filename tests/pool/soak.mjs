// Publishes steadily to a worker, and fails unless its memory, its descriptors and the queue's size level off.
//   node tests/pool/soak.mjs --minutes 10 --rate 1000
import { parseArgs } from 'node:util';
import {
  addTargets,
  descriptors,
  memoryMegabytes,
  Scope,
  sleep,
  startCluster,
  startReceiver,
  startSystem,
  times,
} from '../support/index.mjs';

const options = { minutes: { type: 'string', default: '10' }, rate: { type: 'string', default: '1000' } };
const { values } = parseArgs({ options });
const [seconds, rate] = [values.minutes * 60, Number(values.rate)];
const targetCount = 100;
const sampleSeconds = 10;

/** Vacuuming makes the queue's size a sawtooth, so this compares peaks: the last third's and the one's before. */
function levelsOff(samples, key) {
  const third = Math.floor(samples.length / 3);
  const peak = (part) => Math.max(...part.map((sample) => sample[key]));
  const [earlier, last] = [peak(samples.slice(-2 * third, -third)), peak(samples.slice(-third))];
  const level = last <= earlier * 1.2;
  console.log(`${key}: at most ${earlier}, then ${last}: ${level ? 'level' : 'STILL GROWING'}`);
  return level;
}

async function soak(owner) {
  const system = await startSystem(owner, {
    cluster: await startCluster(owner, { settings: { fsync: 'on' } }),
  });
  let requests = 0;
  const receiver = await startReceiver(owner, () => {
    receiver.requests.length = 0;
    if (++requests % 100 > 0) return 204;
    return { status: 500, headers: { connection: 'close' } };
  });
  const policy = await system.addPolicy({ retry_delays: '1s,1s,1s' });
  await addTargets(
    system,
    times(targetCount, (n) => ({ tenant: `tenant-${n}`, url: receiver.url(`/${n}`), policy })),
  );
  const worker = system.startWorker();

  const samples = [];
  const started = performance.now();
  for (let published = 0; published < seconds * rate; published += targetCount) {
    await sleep(Math.max(0, started + (1000 * published) / rate - performance.now()));
    await system.database.query(
      `SELECT count(depesche.publish('tenant-' || n, 'tender.published', to_json(repeat(md5(n::text), 32))::text))
       FROM generate_series(0, $1::int - 1) n`,
      [targetCount],
    );
    if (published < (samples.length + 1) * sampleSeconds * rate) continue;
    samples.push({
      second: Math.round((performance.now() - started) / 1000),
      requests,
      memoryMegabytes: Math.round(memoryMegabytes(worker.pid)),
      descriptors: descriptors(worker.pid),
      queueMegabytes: await system.database.value(
        `SELECT round(pg_total_relation_size('depesche.queue') / 1e6, 1)::float`,
      ),
    });
    console.log(JSON.stringify(samples.at(-1)));
  }
  await system.waitUntilDrained();
  return ['memoryMegabytes', 'descriptors', 'queueMegabytes']
    .map((key) => levelsOff(samples, key))
    .every(Boolean);
}

const scope = new Scope();
try {
  process.exitCode = (await soak(scope)) ? 0 : 1;
} finally {
  await scope.close();
}
