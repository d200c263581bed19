import { startCluster, startSystem, times } from '../../support/index.mjs';
import { check } from './checker.mjs';
import { assertAlive, injectFaults, loadDurationMs, startWorker } from './faults.mjs';
import { publishAll } from './publishers.mjs';
import { seeded } from './random.mjs';
import { Receivers } from './receivers.mjs';

async function listUndelivered(system, targets) {
  const undelivered = new Map();
  for (const { id } of targets) {
    for (const state of ['discarded', 'missed']) {
      const list = ['message', 'list', '--target', id, '--state', state, '--limit', 500];
      for (let cursor = []; cursor;) {
        const page = await system.json(...list, ...cursor);
        for (const message of page.data) undelivered.set(`${id} ${message.id}`, state);
        cursor = page.next_cursor && ['--cursor', page.next_cursor];
      }
    }
  }
  return undelivered;
}

/** Three workers, six publishers and failing receivers, under this many faults. Returns `{ totals, violations }`. */
export async function runChaos(owner, { seed, messages, faults, log = () => {} }) {
  const roll = seeded(seed);
  const cluster = await startCluster(owner);
  const system = await startSystem(owner, { cluster });
  const receivers = new Receivers({ roll, messages });
  await receivers.start(owner, system);
  const slots = await Promise.all(times(3, async () => ({ worker: await startWorker(system) })));

  const durationMs = Math.max(loadDurationMs(faults), messages / 2);
  receivers.slowMs = Receivers.slowMsFor((1000 * messages) / durationMs);
  const [transactions] = await Promise.all([
    publishAll(system.database, { roll, messages, durationMs }),
    injectFaults(slots, { roll, count: faults, log, system, cluster }),
  ]);
  receivers.slowMs = 0;
  log('draining');
  await system.waitUntilDrained({ timeoutMs: 120_000 + messages, intervalMs: 500 });
  for (const { worker } of slots) assertAlive(worker);

  const targets = [...receivers.targets.values()];
  const { totals, violations, duplicated } = check({
    transactions,
    targets,
    undelivered: await listUndelivered(system, targets),
  });
  if (faults === 0) {
    for (const { message, target } of duplicated.slice(0, 20)) {
      const { attempts } = await system.delivery(message, target);
      violations.push(`${message} arrived twice without a fault, after ${JSON.stringify(attempts)}`);
    }
  }
  return { totals, violations: [...receivers.violations, ...violations] };
}
