import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  addTargets,
  binary,
  gate,
  measuresMemory,
  oneTarget,
  peakMegabytes,
  sleep,
  start,
  startReceiver,
  startSystem,
  times,
  waitFor,
  waitUntilSteady,
} from '../support/index.mjs';
import { accepted, failedAttempts } from './helpers.mjs';

const publishBacklog = (system, count, body = '{}') =>
  system.database.query(
    `SELECT count(*) FROM depesche.publish_many('acme', 'tender.published', array_fill($1::text, ARRAY[$2::int]))`,
    [body, count],
  );

describe('load', { concurrency: 2 }, () => {
  test("row 23, W5: beside 500,000 waiting messages another tenant's goes out at once", async (t) => {
    const { system, receiver } = await oneTarget(t, () => sleep(20, 204));
    await system.addTarget({ tenant: 'small', url: receiver.url('/small') });
    await publishBacklog(system, 500_000);
    const worker = system.startWorker();
    await receiver.waitForRequests(100);
    await system.publish({ tenant: 'small' });
    const published = receiver.requests.length;
    const { index } = await waitFor("the small tenant's message", () => receiver.to('/small')[0]);
    assert.ok(index - published < 2500, `${index - published} others went first`);

    await t.test('and the backlog takes no memory', measuresMemory, () => {
      assert.ok(peakMegabytes(worker.pid) < 64, `${peakMegabytes(worker.pid)} MB`);
    });
  });

  test('row 28: behind an open snapshot, finding work does not get dearer with each dead row', async (t) => {
    const { system, receiver } = await oneTarget(t);
    const holder = await system.database.connect();
    await holder.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_current_xact_id()');
    system.startWorker();

    const rowsVisited = async () => {
      await sleep(2500); // Sessions report their statistics late.
      return system.database.value(`
        SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'queue')::int
             + (SELECT seq_tup_read FROM pg_stat_user_tables WHERE relname = 'queue')::int`);
    };
    const dead = 20_000;
    await publishBacklog(system, dead);
    await receiver.waitForRequests(dead, { timeoutMs: 240_000 });
    // This finds the queue empty but cannot shrink it, which tempts the planner to scan all of it.
    await sleep(1000);
    await system.database.query('VACUUM ANALYZE depesche.queue');
    const before = await rowsVisited();
    for (let n = 1; n <= 100; n++) {
      await system.publish();
      await receiver.waitForRequests(dead + n, { intervalMs: 5 });
    }
    const visited = (await rowsVisited()) - before;
    assert.ok(before >= dead && visited < 10 * dead, `${visited} rows visited for 100 messages`);
  });

  test('row 32, W5: 2,000 busy targets under a limit of 1,024 descriptors all get their messages', async (t) => {
    const system = await startSystem(t);
    // Many addresses, so that idle connections to one cannot serve the others.
    const receivers = await Promise.all(times(40, () => startReceiver(t, () => sleep(200, 204))));
    await addTargets(
      system,
      times(2000, (n) => ({ tenant: 'acme', url: receivers[n % 40].url(`/${n}`) })),
    );
    await system.publishMany(2);
    start(t, 'sh', ['-c', 'ulimit -n 1024 && exec "$0" worker', binary], { env: system.env });
    await system.waitUntilDrained({ timeoutMs: 240_000 });
    assert.deepEqual(await failedAttempts(system), []);
    assert.equal(receivers.flatMap(accepted).length, 4000);
  });

  test('W5: bodies of 1 MiB to many slow targets take bounded memory', measuresMemory, async (t) => {
    const answer = gate();
    const discardBody = (request) => {
      request.body = null;
      return answer;
    };
    const [system, receiver] = [await startSystem(t), await startReceiver(t, discardBody)];
    const policy = await system.addPolicy({ timeout: '2m' });
    const tenants = times(40, (n) => `tenant-${n}`);
    await addTargets(
      system,
      tenants.map((tenant) => ({ tenant, url: receiver.url(`/${tenant}`), policy })),
    );
    await system.database.query(
      `SELECT count(depesche.publish(tenant, 'large', '"' || repeat('x', 1048574) || '"'))
       FROM unnest($1::text[]) tenant, generate_series(1, 12)`,
      [tenants],
    );
    const worker = system.startWorker();
    await waitUntilSteady('the worker to send what it can', () => receiver.requests.length);
    answer.open(204);
    await system.waitUntilDrained({ timeoutMs: 240_000 });
    assert.equal(accepted(receiver).length, 480);
    assert.ok(peakMegabytes(worker.pid) < 256, `${peakMegabytes(worker.pid)} MB for 480 MB of bodies`);
  });
});
