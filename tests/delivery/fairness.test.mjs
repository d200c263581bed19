// The troublemakers here never finish within the test, so a healthy target that waited for them would fail it.
import assert from 'node:assert/strict';
import net from 'node:net';
import { describe, test } from 'node:test';
import {
  addTargets,
  listen,
  oneTarget,
  preload,
  sleep,
  statuses,
  times,
  waitFor,
  waitUntilSteady,
} from '../support/index.mjs';
import { startSite } from '../support/site.mjs';

const privateDns = await preload('resolver');

describe('fairness', { concurrency: true }, () => {
  test('C5: a thousand hanging targets leave room for a healthy one', async (t) => {
    const { system, receiver } = await oneTarget(t);
    let hanging = 0;
    const port = await listen(
      t,
      net.createServer(() => hanging++),
    );
    const policy = await system.addPolicy({ timeout: '5m' });
    const url = (n) => `https://127.0.0.1:${port}/${n}`;
    await addTargets(
      system,
      times(1000, (n) => ({ tenant: `stuck-${n % 20}`, url: url(n), policy })),
    );
    system.startWorker({ args: ['--max-in-flight', '500'] });
    await system.waitForState(await system.publish(), 'delivered');

    for (let n = 0; n < 20; n++) await system.publishMany(10, { tenant: `stuck-${n}` });
    await waitUntilSteady('the hanging targets to take what they can', () => hanging, 100);
    await system.publishMany(100);
    await receiver.waitForRequests(101);
    assert.ok(hanging < 500, `${hanging} of 500 slots`);
  });

  test('row 8: names that take 30 s to resolve hold up no other target, nor a timeout', async (t) => {
    const { system, receiver } = await oneTarget(t);
    await system.addTarget({ url: `https://shop.hooks.test:${receiver.port}/named` });
    const policy = await system.addPolicy({ timeout: '2s', retry_delays: '1h' });
    const url = (n) => `https://slow-${n}.hooks.test:${receiver.port}/slow`;
    await addTargets(
      system,
      times(100, (n) => ({ tenant: 'slow', url: url(n), policy })),
    );
    const slow = await system.publish({ tenant: 'slow' });
    const started = performance.now();
    system.startWorker({ env: privateDns });

    // Once while the look-ups hang, and once after their requests were given up.
    await sleep(1000);
    await system.publish();
    await receiver.waitForRequests(2);
    assert.deepEqual(statuses(await system.waitForAttempts(slow, 1)), [null]);
    await system.publish();
    await receiver.waitForRequests(4);
    assert.ok(performance.now() - started < 30_000, 'something waited for a look-up');
    assert.deepEqual(receiver.to('/slow'), []);
  });

  test("C5: a tenant with many targets does not crowd out another tenant's one", async (t) => {
    const { system, receiver } = await oneTarget(t, () => sleep(20, 204));
    await addTargets(
      system,
      times(50, (n) => ({ tenant: 'crowd', url: receiver.url(`/crowd/${n}`) })),
    );
    await system.publishMany(200, { tenant: 'crowd' });
    await system.publishMany(200);
    system.startWorker({ args: ['--max-in-flight', '10'] });
    await waitFor("the small tenant's messages", () => receiver.to('/hook').length === 200);
    // Taking turns by target alone, it would finish last, after 10,000 requests.
    assert.ok(receiver.requests.length < 2500, `after ${receiver.requests.length} requests`);
  });

  test('C3, C5: the backlogs of many targets held by Retry-After do not keep a healthy one from being read', async (t) => {
    const busy = { status: 503, headers: { 'retry-after': '900' } };
    const { system, receiver } = await oneTarget(t, ({ path }) => (path === '/hook' ? 204 : busy));
    const policy = await system.addPolicy({ concurrency: 1 });
    const held = await addTargets(
      system,
      times(110, (n) => ({ tenant: 'held', url: receiver.url(`/held/${n}`), policy })),
    );
    const site = await startSite(system, { args: ['--no-worker'] });
    const tell = ({ id }, action) => site.ok('POST', `/v1/tenants/held/targets/${id}/${action}`);
    for (const target of held) await tell(target, 'pause');
    const body = JSON.stringify('x'.repeat(2 ** 19));
    await Promise.all(times(8, () => system.publish({ tenant: 'held', body })));
    system.startWorker();

    // One at a time, so that each reads ahead as far as it may. Together that is more than a worker's memory.
    for (const [n, target] of held.entries()) {
      await tell(target, 'resume');
      await receiver.waitForRequests(n + 1);
    }
    await system.waitForState(await system.publish(), 'delivered');
    assert.equal(receiver.requests.length, held.length + 1);
  });
});
