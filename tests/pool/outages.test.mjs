import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import {
  Database,
  gate,
  oneTarget,
  preload,
  sleep,
  startCluster,
  startReceiver,
  startSystem,
  temporaryFolder,
  waitFor,
  waitUntilSteady,
} from '../support/index.mjs';
import {
  accepted,
  addNumberedTargets,
  failedAttempts,
  leaseMs,
  startMonitoredWorker,
  startRelay,
  waitForWorkers,
} from './helpers.mjs';

/** A worker with ten of 300 messages in flight, whose answers wait for `answer.open(204)`. */
async function busyWorker(t, { cluster, route = () => ({}) } = {}) {
  const answer = gate();
  const { system, receiver } = await oneTarget(t, () => answer, { cluster, policy: { timeout: '2m' } });
  const ids = await system.publishMany(300);
  const way = await route(system.database);
  const { worker, waitForHealth } = await startMonitoredWorker(system, way.env);
  await receiver.waitForRequests(10);

  return {
    system,
    receiver,
    worker,
    answer,
    way,
    waitForHealth,

    async assertRecovers() {
      ids.push(await system.publish());
      await system.waitUntilDrained();
      await waitForHealth(200);
      assert.deepEqual(new Set(accepted(receiver)), new Set(ids.map((id) => `/hook ${id}`)));
      assert.deepEqual(await failedAttempts(system), [], 'the receiver was blamed');
      // Starting, the outage, the lease and the recovery: a few lines, and none for each try.
      assert.ok(worker.output.split('\n').length < 15, worker.output);
      assert.equal((await worker.stop()).code, 0);
    },
  };
}

/** The fencing token of the only worker, once it has a lease. */
const fencingToken = (database) =>
  waitFor('a lease', () => database.value('SELECT id FROM depesche.workers WHERE expires_at > now()'));

describe('database outages', { concurrency: true }, () => {
  test('row 26, W4: outcomes that a short restart kept from being recorded are recorded after it, once', async (t) => {
    const cluster = await startCluster(t);
    const { system, receiver, answer, assertRecovers } = await busyWorker(t, { cluster });
    await cluster.stop();
    answer.open(204);
    await cluster.start();
    await assertRecovers();
    assert.equal(receiver.requests.length, 301);
    assert.equal(await system.database.value('SELECT count(*)::int FROM depesche.attempts'), 301);
  });

  test('row 26, W4: a worker outlives a crash that lasts longer than its lease, under a new fencing token', async (t) => {
    const cluster = await startCluster(t);
    const { system, worker, answer, waitForHealth, assertRecovers } = await busyWorker(t, { cluster });
    const token = await fencingToken(system.database);
    await cluster.crash();
    await waitForHealth(503);
    await sleep(leaseMs / 2);
    assert.match(worker.output, /database/i);
    answer.open(204);
    await cluster.start();
    await waitForHealth(200);
    assert.notEqual(await fencingToken(system.database), token);
    await assertRecovers();
  });

  test('row 26, W4: a worker gives up connections that went silent, and carries on', async (t) => {
    const { way, answer, assertRecovers } = await busyWorker(t, { route: ({ url }) => startRelay(t, url) });
    way.silence();
    answer.open(204);
    await sleep(2000);
    way.restore();
    await assertRecovers();
  });

  test('W3: SIGTERM ends a worker whose database is gone', async (t) => {
    const cluster = await startCluster(t);
    const { worker, answer } = await busyWorker(t, { cluster });
    await cluster.crash();
    worker.signal('SIGTERM');
    answer.open(204);
    await waitFor('the worker to end', () => worker.exit);
    assert.equal(worker.exit.signal, null);
  });

  test('W4: a worker follows a failover to a promoted synchronous replica', async (t) => {
    const primary = await startCluster(t);
    const replica = await startCluster(t, { replicaOf: primary });
    await primary.query(`ALTER SYSTEM SET synchronous_standby_names = '*'`);
    await primary.query('SELECT pg_reload_conf()');
    const synchronous = () => primary.query(`SELECT FROM pg_stat_replication WHERE sync_state = 'sync'`);
    await waitFor('synchronous replication', async () => (await synchronous()).length);

    // The replica comes first, so the worker has to pass over a host that is read-only.
    const hosts = `127.0.0.1:${replica.port},127.0.0.1:${primary.port}`;
    const route = ({ name }) => ({
      env: { DEPESCHE_DATABASE_URL: `postgresql://postgres@${hosts}/${name}` },
    });
    const { system, answer, assertRecovers } = await busyWorker(t, { cluster: primary, route });
    assert.match((await system.run(['doctor'])).stdout, /replication +synchronous/);
    await primary.crash();
    answer.open(204);
    await replica.query('SELECT pg_promote()');
    system.database = new Database(t, new URL(system.database.name, replica.url).href);
    await assertRecovers();
  });

  test('W4: a replica that never heard of a lease does not hand out its fencing token again', async (t) => {
    const primary = await startCluster(t);
    const system = await startSystem(t, { cluster: primary });
    const replica = await startCluster(t, { replicaOf: primary });
    await replica.stop();
    const { name } = system.database;
    const hosts = `127.0.0.1:${primary.port},127.0.0.1:${replica.port}`;
    system.startWorker({ env: { DEPESCHE_DATABASE_URL: `postgresql://postgres@${hosts}/${name}` } });
    const token = await fencingToken(system.database);

    await primary.crash();
    await replica.start();
    await replica.query('SELECT pg_promote()');
    assert.notEqual(await fencingToken(new Database(t, new URL(name, replica.url).href)), token);
  });

  test('W4: on a full disk a worker waits, repeats no request, and carries on', async (t) => {
    const flag = path.join(temporaryFolder(), 'full');
    fs.chmodSync(path.dirname(flag), 0o755);
    const cluster = await startCluster(t, { env: { ...(await preload('full_disk')), FULL_DISK_FLAG: flag } });
    const { receiver, worker, answer, assertRecovers } = await busyWorker(t, { cluster });
    fs.writeFileSync(flag, '');
    answer.open(204);
    await worker.waitForOutput(/No space left/);
    await sleep(leaseMs + 2000);
    fs.rmSync(flag);
    await assertRecovers();
    assert.equal(receiver.requests.length, 301);
  });

  for (const hasClaims of [false, true]) {
    const when = hasClaims ? 'after' : 'before';
    test(`W1: a worker left with only its lease's connection ${when} it has claimed targets turns unhealthy and gives up its share`, async (t) => {
      const cluster = await startCluster(t);
      const [system, receiver] = [await startSystem(t, { cluster }), await startReceiver(t)];
      const targets = await addNumberedTargets(system, receiver, 4);
      await cluster.query('CREATE ROLE limited LOGIN IN ROLE postgres');
      const url = Object.assign(new URL(system.database.url), { username: 'limited' });
      const { waitForHealth } = await startMonitoredWorker(system, { DEPESCHE_DATABASE_URL: url.href });
      const other = system.startWorker();
      await waitForWorkers(system, 2);
      await waitForHealth(200);
      const deliverToAll = async () => {
        const id = await system.publish();
        await system.waitUntilDrained();
        assert.equal(receiver.requests.filter((request) => request.id === id).length, targets.length);
      };
      if (hasClaims) {
        await deliverToAll();
        await waitForWorkers(system, 2, (shares) => shares.every((share) => share > 0));
      }

      const sessions = `FROM pg_stat_activity WHERE usename = 'limited'`;
      const leaseSession = await waitFor("the lease's session", () =>
        system.database.value(`SELECT pid ${sessions} AND query LIKE '%renew_lease%'`),
      );
      await cluster.query('ALTER ROLE limited CONNECTION LIMIT 1');
      await cluster.query(`SELECT pg_terminate_backend(pid) ${sessions} AND pid <> $1`, [leaseSession]);
      await Promise.all([waitForHealth(503), deliverToAll()]);

      await cluster.query('ALTER ROLE limited CONNECTION LIMIT -1');
      await waitForHealth(200);
      await other.stop();
      await deliverToAll();
    });
  }

  test('W1: a worker that cannot record starts no request past 2,000 outcomes, which bounds what a crash repeats', async (t) => {
    const answer = gate();
    const { system, receiver } = await oneTarget(t, () => answer, { policy: { timeout: '2m' } });
    await system.publishMany(2500);
    system.startWorker();
    await receiver.waitForRequests(10);
    const obstacle = await system.database.connect();
    await obstacle.query('BEGIN; LOCK TABLE depesche.attempts');
    answer.open(204);
    await receiver.waitForRequests(1000);
    await waitUntilSteady('the worker to hold back', () => receiver.requests.length);
    assert.ok(receiver.requests.length <= 2010, `${receiver.requests.length} requests`);

    await obstacle.query('COMMIT');
    await system.waitUntilDrained();
    assert.equal(receiver.requests.length, 2500);
  });
});
