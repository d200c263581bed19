import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gate, inTurn, oneTarget, sleep, waitFor } from '../support/index.mjs';

const patient = { timeout: '2m', retry_delays: '1h' };
const numbers = (requests) => requests.map(({ body }) => JSON.parse(body).n);

/** A receiver that holds every request until the test answers it. */
async function heldTarget(t, count, policy) {
  const held = [];
  const hold = () => held[held.push(gate()) - 1];
  const scenario = await oneTarget(t, hold, { policy: { ...patient, ...policy } });
  await scenario.system.publishMany(count);
  return {
    ...scenario,
    worker: scenario.system.startWorker(),
    answer: (status) => held.shift().open(status),
    throttled: async () => (await scenario.system.json('target', 'show', scenario.target.id)).throttled,
    /** Waits for this many requests, and then long enough to see one too many. */
    async expectHeld(expected) {
      await waitFor(
        () => `${expected} in flight, got ${held.length}`,
        () => held.length >= expected,
      );
      await sleep(300);
      assert.equal(held.length, expected);
    },
  };
}

describe('sparing the receiver', { concurrency: 6 }, () => {
  test('C1, row 5: two targets on one host each get ten slots, and no more', async (t) => {
    const answer = gate();
    const { system, receiver } = await oneTarget(t, () => answer);
    await system.addTarget({ url: receiver.url('/other') });
    await system.publishMany(200);
    system.startWorker();
    await receiver.waitForRequests(20);
    await sleep(300);
    answer.open(204);
    await system.waitUntilDrained();
    assert.deepEqual([receiver.peakInFlight(), receiver.peakInFlight('/other')], [10, 10]);
    assert.equal(receiver.requests.length, 400);
  });

  for (const status of [502, 429, 504]) {
    test(`C2: a ${status} drops to one in flight, until enough later requests succeed in a row`, async (t) => {
      const { answer, expectHeld, throttled } = await heldTarget(t, 30, { concurrency: 4, recover_after: 3 });
      await expectHeld(4);
      answer(status);
      await waitFor('the throttle', throttled);
      for (let earlier = 0; earlier < 3; earlier++) answer(204);
      for (const next of [204, 204, 500, 204, 204, 204]) {
        await expectHeld(1);
        answer(next);
      }
      await expectHeld(4);
      await waitFor('the recovery to be recorded', async () => !(await throttled()));
    });
  }

  test('C2: a 500 or 503 does not throttle', async (t) => {
    const { answer, expectHeld, throttled } = await heldTarget(t, 30, { concurrency: 4 });
    await expectHeld(4);
    answer(500);
    answer(503);
    await expectHeld(4);
    assert.equal(await throttled(), false);
  });

  test('C2: the throttle and its count survive a restart', async (t) => {
    const { system, receiver } = await oneTarget(t, inTurn(502, 204), {
      policy: { ...patient, recover_after: 3 },
    });
    const worker = system.startWorker();
    for (let sent = 0; sent < 2; sent++) await system.waitForAttempts(await system.publish(), 1);
    await worker.stop();

    const answer = gate();
    receiver.answer = ({ index }) => (index < 4 ? sleep(300, 204) : answer);
    await system.publishMany(20);
    system.startWorker();
    await receiver.waitForRequests(14);
    assert.deepEqual(
      receiver.requests.slice(2, 6).map(({ inFlight }) => inFlight),
      [1, 1, 1, 2],
    );
    answer.open(204);
  });

  for (const [status, holds] of [
    [429, true],
    [503, true],
    [500, false],
  ]) {
    test(`C3: Retry-After on a ${status} ${holds ? 'holds' : 'does not hold'} the whole target`, async (t) => {
      const busy = { status, headers: { 'retry-after': holds ? '3' : '600' } };
      const { system, receiver } = await oneTarget(t, inTurn(busy, 204), {
        policy: { ...patient, concurrency: 1 },
      });
      await system.publishMany(2);
      system.startWorker();
      const [first, next] = await receiver.waitForRequests(2);
      assert.notEqual(next.id, first.id);
      if (holds) assert.ok(next.at - first.endedAt >= 2980, `${next.at - first.endedAt} ms`);
    });
  }

  test('C3: a hold survives a restart', async (t) => {
    const busy = { status: 503, headers: { 'retry-after': '3' } };
    const { system, receiver } = await oneTarget(t, inTurn(busy, 204), { policy: patient });
    const worker = system.startWorker();
    await system.waitForAttempts(await system.publish(), 1);
    await worker.stop();
    await system.publish();
    system.startWorker();
    const [first, next] = await receiver.waitForRequests(2);
    assert.ok(next.at - first.endedAt >= 2980, `${next.at - first.endedAt} ms`);
  });

  test('C4: a rate limit spreads the requests', async (t) => {
    const { system } = await oneTarget(t, undefined, { args: ['--rate-limit', '10'] });
    await system.publishMany(35);
    system.startWorker();
    await system.waitUntilDrained();
    const rows = await system.database.query('SELECT started_at FROM depesche.attempts ORDER BY 1');
    assert.equal(rows.length, 35);
    for (let n = 10; n < rows.length; n++) {
      const elevenTook = rows[n].started_at - rows[n - 10].started_at;
      assert.ok(elevenTook >= 980, `eleven requests within ${elevenTook} ms`);
    }
  });

  test('C4: on an ordered target a failure holds back what follows until it is delivered or discarded', async (t) => {
    const options = { policy: { retry_delays: '200ms,200ms' }, args: ['--ordered'] };
    const { system, receiver } = await oneTarget(t, inTurn(204, 500, 204, 500, 500, 500, 204), options);
    await system.publishMany(3);
    await system.publishMany(3, { first: 3 });
    system.startWorker();
    await system.waitUntilDrained();
    assert.deepEqual(numbers(receiver.requests), [0, 1, 1, 2, 2, 2, 3, 4, 5]);
    assert.equal(receiver.peakInFlight(), 1);
  });

  test('C4, Y7: a replay passes the retry that holds an ordered target back, and cancelling that frees the rest', async (t) => {
    const options = { policy: patient, args: ['--ordered'] };
    const { system, receiver, target } = await oneTarget(t, inTurn(204, 500, 204), options);
    const [delivered, failed] = await system.publishMany(3);
    system.startWorker();
    await system.waitForAttempts(failed, 1);
    await system.json('replay', '--target', target.id, '--message', delivered);
    await system.waitForAttempts(delivered, 2);
    assert.deepEqual(numbers(receiver.requests), [0, 1, 0]);

    await system.json('message', 'cancel', failed);
    await system.waitUntilDrained();
    assert.deepEqual(numbers(receiver.requests), [0, 1, 0, 2]);
  });

  test('C6: due retries go first, nearest deadline first, then new messages, then replays', async (t) => {
    // Message 1 was tried before message 2, but falls due after it.
    const later = { status: 500, headers: { 'retry-after': '4' } };
    const policy = { retry_delays: '3s', jitter: 0, concurrency: 1 };
    const { system, receiver, target } = await oneTarget(t, inTurn(204, later, 500, 204), { policy });
    const [delivered] = await system.publishMany(3);
    const worker = system.startWorker();
    await receiver.waitForRequests(3);
    await worker.stop();

    await system.json('replay', '--target', target.id, '--message', delivered);
    await system.publishMany(2, { first: 3 });
    await sleep(4100);
    system.startWorker();
    await system.waitUntilDrained();
    assert.deepEqual(numbers(receiver.requests), [0, 1, 2, 1, 2, 3, 4, 0]);
  });
});
