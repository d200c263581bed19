// The set-ups that many tests share.
import { freePort } from './network.mjs';
import { startReceiver } from './receiver.mjs';
import { startSystem } from './system.mjs';
import { waitFor } from './wait.mjs';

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
  const { key } = await system.json('api-key', 'create', `set-up-${Date.now()}`);
  const address = `127.0.0.1:${await freePort()}`;
  const server = system.start(['serve', '--no-worker', '--listen', address]);
  const answers = async () => (await fetch(`http://${address}/openapi.json`)).text();
  await waitFor('the API', () => answers().catch(() => false));

  const added = [];
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  const waiting = targets.entries();
  const addWaiting = async () => {
    for (const [index, { tenant, ...fields }] of waiting) {
      const url = `http://${address}/v1/tenants/${tenant}/targets`;
      const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(fields) });
      if (!response.ok) throw new Error(`adding a target: ${await response.text()}`);
      added[index] = await response.json();
    }
  };
  await Promise.all([addWaiting(), addWaiting(), addWaiting(), addWaiting()]);
  await server.stop();
  return added;
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
