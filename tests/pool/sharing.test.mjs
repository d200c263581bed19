import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  addTargets,
  oneTarget,
  sleep,
  startReceiver,
  startSystem,
  times,
  verify,
  waitFor,
} from '../support/index.mjs';
import { accepted, addNumberedTargets, waitForWorkers } from './helpers.mjs';

/** Lets workers join and leave in turn, so that every target changes hands several times. */
async function replaceWorkers(system, receiver) {
  const progress = () => receiver.waitForRequests(receiver.requests.length + 5);
  let oldest = system.startWorker();
  for (let round = 0; round < 3; round++) {
    await progress();
    const newest = system.startWorker();
    await waitForWorkers(system, 2, (shares) => shares.every((share) => share > 0));
    await progress();
    assert.equal((await oldest.stop()).code, 0);
    oldest = newest;
  }
  await progress();
}

/** Four targets with more to do than the hand-overs take, and what their receiver saw during those. */
async function handOver(t, answer, options) {
  const [system, receiver] = [await startSystem(t), await startReceiver(t, answer)];
  const targets = await addNumberedTargets(system, receiver, 4, options);
  await system.publishMany(5000);
  await replaceWorkers(system, receiver);
  assert.equal(new Set(accepted(receiver)).size, accepted(receiver).length, 'duplicates without a fault');
  return { system, receiver, paths: targets.map(({ path }) => path) };
}

describe('sharing the work', { concurrency: 4 }, () => {
  test('W1: workers share the targets evenly, and again when one joins or leaves', async (t) => {
    const [system, receiver] = [await startSystem(t), await startReceiver(t, () => sleep(500, 204))];
    const policy = await system.addPolicy({ concurrency: 1 });
    await addTargets(
      system,
      times(60, (n) => ({ tenant: 'acme', url: receiver.url(`/${n}`), policy })),
    );
    await system.publishMany(300);
    const even = (shares) =>
      shares.reduce((sum, share) => sum + share) === 60 && Math.max(...shares) - Math.min(...shares) <= 4;

    const workers = [];
    for (const count of [1, 2, 3]) {
      workers.push(system.startWorker());
      await waitForWorkers(system, count, even);
    }
    await workers[0].stop();
    await waitForWorkers(system, 2, even);
  });

  test('C1: the limit holds through hand-overs', async (t) => {
    const { receiver, paths } = await handOver(t, ({ index }) => sleep(100 + (index % 7) * 50, 204));
    assert.equal(Math.max(...paths.map((path) => receiver.peakInFlight(path))), 10);
  });

  test('C2: the throttle holds through hand-overs', async (t) => {
    const throttledAt = new Map();
    const answer = ({ path, index }) => {
      if (throttledAt.has(path)) return sleep(100, 204);
      throttledAt.set(path, index);
      return 502;
    };
    const { receiver, paths } = await handOver(t, answer, {
      policy: { recover_after: 1000, retry_delays: '1h' },
    });
    for (const path of paths) {
      // The first ten may have been on their way before the 502 was.
      const later = receiver.to(path).slice(10);
      assert.deepEqual(new Set(later.map(({ inFlight }) => inFlight)), new Set([1]));
    }
  });

  test('C4: the rate limit holds through hand-overs', async (t) => {
    const { system } = await handOver(t, undefined, { args: ['--rate-limit', '5'] });
    const shortestSixMs = await system.database.value(`
      SELECT 1000 * min(date_part('epoch', took)) FROM (
        SELECT started_at - lag(started_at, 5) OVER (PARTITION BY target_id ORDER BY started_at) AS took
        FROM depesche.attempts) windows`);
    assert.ok(shortestSixMs >= 950, `six requests within ${shortestSixMs} ms`);
  });

  test('C4: the order holds through hand-overs, with retries waiting', async (t) => {
    const answer = ({ index }) => sleep(20, index % 5 === 0 ? 500 : 204);
    const policy = { retry_delays: Array(20).fill('200ms').join() };
    const { receiver, paths } = await handOver(t, answer, { policy, args: ['--ordered'] });
    for (const path of paths) {
      let next = 0;
      for (const { body, status, inFlight } of receiver.to(path)) {
        assert.deepEqual([JSON.parse(body).n, inFlight], [next, 1]);
        if (status === 204) next++;
      }
    }
  });

  test('S4, D5: replace, pause and a new URL bind whichever worker has the target', async (t) => {
    const [system, receiver] = [await startSystem(t), await startReceiver(t, () => sleep(50, 204))];
    const targets = await addNumberedTargets(system, receiver, 6, { policy: { concurrency: 1 } });
    await system.publishMany(3000);
    times(3, () => system.startWorker());
    await waitForWorkers(system, 3, (shares) => shares.every((share) => share > 0));

    // With one slot, only the first request to arrive after a command can have started before it.
    const bind = async ({ id, path }) => {
      const { secret } = await system.json('secret', 'replace', id);
      const signedAnew = receiver.to(path).length + 1;
      await waitFor('more requests', () => receiver.to(path).length > signedAnew + 2);
      for (const request of receiver.to(path).slice(signedAnew)) verify(secret, request);

      await system.json('target', 'update', id, '--url', receiver.url(`${path}/new`));
      const mostToOld = receiver.to(path).length + 1;
      await waitFor('the new URL', () => receiver.to(`${path}/new`).length > 2);
      await system.json('target', 'pause', id);
      const mostToNew = receiver.to(`${path}/new`).length + 1;
      await sleep(1000);
      assert.ok(receiver.to(path).length <= mostToOld && receiver.to(`${path}/new`).length <= mostToNew);
    };
    await Promise.all(targets.map(bind));
  });

  test('W3: SIGTERM finishes what is in flight, records it, starts nothing new and exits 0', async (t) => {
    const { system, receiver } = await oneTarget(t, () => sleep(3000, 204));
    await system.publishMany(15);
    const worker = system.startWorker();
    await receiver.waitForRequests(10);
    assert.deepEqual(await worker.stop(), { code: 0, signal: null });
    assert.deepEqual(
      receiver.requests.map(({ status }) => status),
      Array(10).fill(204),
    );

    // No lease is left for the next worker to wait for.
    const { workers, backlog } = await system.json('status');
    assert.deepEqual({ workers, backlog }, { workers: [], backlog: 5 });
  });
});
