import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { describe, test } from 'node:test';
import { gate, inTurn, oneTarget, statuses } from '../support/index.mjs';
import { assertRefused, deliveredIds, nextRequest } from './helpers.mjs';

/** A receiver written from Ryh's rules: it knows one key, compares the whole header, and otherwise says 401. */
const ryhReceiver =
  (key) =>
  ({ headers, body }) => {
    const expected = createHmac('sha256', key).update(`${headers['x-ryh-timestamp']}.${body}`).digest('hex');
    return headers['x-ryh-signature'] === expected ? 204 : 401;
  };

async function ryhTarget(t, policy, args) {
  const scenario = await oneTarget(t, undefined, {
    policy: policy ? { from: 'ryh', ...policy } : 'ryh',
    args,
  });
  const { system, receiver, target } = scenario;
  receiver.answer = ryhReceiver(target.secret);
  const renew = async () => (await system.json('secret', 'renew', target.id)).secret;
  const answersToNext = async (state = 'delivered') =>
    statuses(await system.waitForState(await system.publish(), state));
  return { ...scenario, renew, answersToNext, worker: system.startWorker() };
}

describe("Ryh's policy", { concurrency: 4 }, () => {
  test("S6: a request has Ryh's three headers, signed with an imported key of any text", async (t) => {
    const scenario = await ryhTarget(t, undefined, ['--secret', 'Schlüssel mit Leerzeichen']);
    scenario.receiver.answer = ryhReceiver('Schlüssel mit Leerzeichen');
    const { id, headers, status, at } = await nextRequest(scenario);
    assert.equal(status, 204);
    assert.equal(headers['x-ryh-event-id'], id);
    assert.ok(Math.abs(headers['x-ryh-timestamp'] - at / 1000) < 30);
    assert.equal(headers['webhook-signature'], undefined);
  });

  test('S6: the key is shown once, and renewing again during the overlap is refused', async (t) => {
    const { system, target, renew } = await ryhTarget(t);
    await assertRefused(system, ['secret', 'show', target.id], /replace|renew/);
    await renew();
    await assertRefused(system, ['secret', 'renew', target.id], /2 valid secrets/);
  });

  test('S6: a rotation starts with the old key, and stays with the new once a 401 has led to it', async (t) => {
    const { system, receiver, worker, renew, answersToNext } = await ryhTarget(t, { retry_delays: '1h' });
    const newKey = await renew();
    assert.deepEqual(await answersToNext(), [204]);
    receiver.answer = ryhReceiver(newKey);
    assert.deepEqual(await answersToNext(), [401, 204]);
    assert.deepEqual(await answersToNext(), [204]);
    await worker.stop();
    system.startWorker();
    assert.deepEqual(await answersToNext(), [204]);
  });

  test('S6: a receiver that switches keys under load loses no message and no attempt', async (t) => {
    // With an hour's wait, a lost attempt would keep the queue from draining.
    const { system, receiver, target, renew } = await ryhTarget(t, { retry_delays: '1h' });
    const keys = [target.secret, await renew()];
    receiver.answer = (request) => ryhReceiver(keys[request.index < 100 ? 0 : 1])(request);
    const ids = await system.publishMany(300);
    await system.waitUntilDrained();
    assert.deepEqual(deliveredIds(receiver), ids);
    assert.equal(
      await system.database.value('SELECT count(*)::int FROM depesche.attempts'),
      receiver.requests.length,
    );
  });

  test('S6, Y2: six attempts, each two requests during the overlap, then a dead letter that can be sent again', async (t) => {
    const { system, receiver, target, renew, answersToNext } = await ryhTarget(t, {
      retry_delays: '1ms,1ms,1ms,1ms,1ms',
    });
    receiver.answer = ryhReceiver('neither key');
    assert.deepEqual(await answersToNext('discarded'), Array(6).fill(401));
    const newKey = await renew();
    assert.deepEqual(await answersToNext('discarded'), Array(12).fill(401));

    const deadLetters = (await system.json('message', 'list', '--state', 'discarded')).data.map(
      ({ id }) => id,
    );
    receiver.answer = ryhReceiver(newKey);
    assert.equal((await system.json('replay', '--target', target.id, '--missed')).queued, 2);
    await system.waitUntilDrained();
    assert.deepEqual(deliveredIds(receiver), deadLetters.sort());
  });

  test('S4: after a replace, a 401 is not repeated with the old key', async (t) => {
    const { system, target, answersToNext } = await ryhTarget(t, { retry_delays: '1ms' });
    await system.json('secret', 'replace', target.id);
    assert.deepEqual(await answersToNext('discarded'), [401, 401]);
  });

  test('S6, Y7: a 401 is not repeated once cancelling its message has returned', async (t) => {
    const scenario = await ryhTarget(t, { timeout: '2m', concurrency: 1 });
    const { system, receiver, renew } = scenario;
    await renew();
    const answer = gate();
    receiver.answer = inTurn(answer, 204);
    const { id } = await nextRequest(scenario);
    await system.json('message', 'cancel', id);
    answer.open(401);

    // With one slot, a repeat would come before this.
    assert.equal((await nextRequest(scenario)).index, 1);
    const delivery = await system.waitForAttempts(id, 1);
    assert.deepEqual([delivery.state, statuses(delivery)], ['cancelled', [401]]);
  });
});
