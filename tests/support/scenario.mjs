// The set-ups that many tests share.
import { startReceiver } from './receiver.mjs';
import { startSite } from './site.mjs';
import { startSystem } from './system.mjs';

/** A system with one target at a new receiver. No worker runs yet. */
export async function oneTarget(owner, answer, { policy, args, ...options } = {}) {
  const system = await startSystem(owner, options);
  const receiver = await startReceiver(owner, answer);
  const target = await system.addTarget({ url: receiver.url(), policy, args });
  return { system, receiver, target };
}

/** Publishes one message to such a target, runs a worker, and returns once the delivery has ended. */
export async function deliverOne(owner, answer, options) {
  const scenario = await oneTarget(owner, answer, options);
  const id = await scenario.system.publish();
  const worker = scenario.system.startWorker();
  const delivery = await scenario.system.waitForDelivery(id, ({ state }) => state !== 'pending');
  return { ...scenario, id, worker, delivery };
}

/** Answers with each of these in turn, and with the last from then on. */
export const inTurn =
  (...answers) =>
  ({ index }) =>
    answers[Math.min(index, answers.length - 1)];

export const statuses = (delivery) => delivery.attempts.map((attempt) => attempt.status);

/** Adds many targets, each `{ tenant, url, policy }`, through the API: a process for each would be slow. */
export async function addTargets(system, targets) {
  for (const tenant of new Set(targets.map((target) => target.tenant))) await system.ensureTenant(tenant);
  const site = await startSite(system, { args: ['--no-worker'], keyName: `set-up-${Date.now()}` });
  const added = [];
  const waiting = targets.entries();
  const addWaiting = async () => {
    for (const [index, { tenant, ...fields }] of waiting) {
      added[index] = await site.ok('POST', `/v1/tenants/${tenant}/targets`, fields);
    }
  };
  await Promise.all(times(4, addWaiting));
  await site.program.stop();
  return added;
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
