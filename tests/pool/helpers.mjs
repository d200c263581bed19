import net from 'node:net';
import { freePort, listen, times, waitFor } from '../support/index.mjs';

export const leaseMs = 10_000;

/** Adds targets at /0, /1 and so on, all of one tenant, so that each message goes to them all. */
export async function addNumberedTargets(system, receiver, count, { policy, args } = {}) {
  const name = policy && (await system.addPolicy(policy));
  const targets = [];
  for (const path of times(count, (n) => `/${n}`)) {
    targets.push({ path, ...(await system.addTarget({ url: receiver.url(path), policy: name, args })) });
  }
  return targets;
}

/** Waits until `status` lists this many workers and `condition` holds for the sizes of their shares. */
export async function waitForWorkers(system, count, condition = () => true) {
  let shares;
  const holds = async () => {
    shares = (await system.json('status')).workers.map((worker) => worker.targets);
    return shares.length === count && condition(shares);
  };
  await waitFor(() => `${count} workers with ${condition}, got [${shares}]`, holds, { intervalMs: 200 });
}

/** Starts a worker that serves /healthz. `waitForHealth` waits until that answers with a status. */
export async function startMonitoredWorker(system, env) {
  const address = `127.0.0.1:${await freePort()}`;
  const worker = system.startWorker({ args: ['--metrics-listen', address], env });
  await worker.waitForOutput(/metrics on/);
  const health = async () => (await fetch(`http://${address}/healthz`, { method: 'HEAD' })).status;
  const waitForHealth = (status) =>
    waitFor(`/healthz to answer ${status}`, async () => (await health()) === status, { intervalMs: 200 });
  return { worker, waitForHealth };
}

/** The deliveries that the receiver accepted, once for each time it did. */
export const accepted = (receiver) =>
  receiver.requests.filter(({ status }) => status === 204).map(({ path, id }) => `${path} ${id}`);

export const failedAttempts = (system) =>
  system.database.query('SELECT status, error FROM depesche.attempts WHERE status IS DISTINCT FROM 204');

/**
 * A way to the database that can go silent, as a dead link or a hung proxy does: its connections stay open and
 * carry nothing, for good. After `restore()` new ones work again.
 */
export async function startRelay(owner, databaseUrl) {
  const url = new URL(databaseUrl);
  const upstreamPort = url.port;
  const links = new Set();
  let silent = false;
  const server = net.createServer((client) => {
    if (silent) return;
    const upstream = net.connect(upstreamPort, '127.0.0.1').on('error', () => {});
    client.pipe(upstream).pipe(client);
    links.add([client, upstream]);
  });
  server.on('close', () => links.forEach(([, upstream]) => upstream.destroy()));
  url.port = await listen(owner, server);
  return {
    env: { DEPESCHE_DATABASE_URL: url.href },
    silence() {
      silent = true;
      for (const link of links) link.forEach((socket) => socket.unpipe());
    },
    restore() {
      silent = false;
    },
  };
}
