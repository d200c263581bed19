// What is done to the workers and to PostgreSQL.
import { sleep, waitFor } from '../../support/index.mjs';
import { leaseMs } from '../helpers.mjs';

const faultIntervalMs = 4000;
const longFreezeMs = leaseMs + 5000;

/** The load has to outlast the last fault, or a worker that wakes from it would find nothing to get wrong. */
export const loadDurationMs = (count) => (count === 0 ? 0 : (count + 1) * faultIntervalMs + longFreezeMs);

/** A worker that finds no database as it starts gives up, and its supervisor starts it again. So does this. */
export function startWorker(system) {
  return waitFor(
    'a worker to start',
    async () => {
      const worker = system.startWorker();
      return worker.waitForOutput(/joined/i).then(
        () => worker,
        () => false,
      );
    },
    { intervalMs: 500 },
  );
}

export function assertAlive(worker) {
  if (worker.exit) throw new Error(`a worker ended by itself:\n${worker.output}`);
}

const replace =
  (signal) =>
  async (slot, { system }) => {
    assertAlive(slot.worker);
    await slot.worker.stop(signal);
    slot.worker = await startWorker(system);
  };

const freeze = (ms) => async (slot) => {
  slot.worker.signal('SIGSTOP');
  await sleep(ms);
  slot.worker.signal('SIGCONT');
};

const faults = {
  'freeze past the lease': freeze(longFreezeMs),
  kill: replace('SIGKILL'),
  restart: replace('SIGTERM'),
  'freeze briefly': freeze(2000),
  async 'crash PostgreSQL'(_, { cluster }) {
    await cluster.crash();
    await cluster.start();
  },
};

/** Rounds of every kind. The first is not shuffled, so that even a short run freezes a worker with a full share. */
function plan(roll, count) {
  const kinds = Object.keys(faults);
  for (let round = 1; kinds.length < count; round++) {
    kinds.push(...Object.keys(faults).sort((a, b) => roll('order', round, a) - roll('order', round, b)));
  }
  return kinds.slice(0, count);
}

/** Starts one fault every few seconds. They overlap, but no process suffers two at once. */
export async function injectFaults(slots, { roll, count, log, ...parts }) {
  const database = {};
  for (const [index, kind] of plan(roll, count).entries()) {
    await sleep(faultIntervalMs);
    const free = slots.filter((slot) => !slot.busy);
    const candidates = kind === 'crash PostgreSQL' ? [database] : free.length > 0 ? free : slots;
    const victim = candidates[Math.floor(roll('victim', index) * candidates.length)];
    await victim.fault;
    log(`fault ${index + 1} of ${count}: ${kind}`);
    victim.busy = true;
    victim.fault = faults[kind](victim, parts).then(() => (victim.busy = false));
  }
  await Promise.all([...slots, database].map(({ fault }) => fault));
}
