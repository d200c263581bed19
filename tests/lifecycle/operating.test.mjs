import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { deliverOne, gate, inTurn, oneTarget, sleep, statuses, verify } from '../support/index.mjs';
import { assertRefused, deliveredIds, nextRequest, stateOf } from './helpers.mjs';

const sendTest = (system, target) => system.run(['target', 'test', target.id]);

describe('the test message', { concurrency: 4 }, () => {
  test('Y5: goes to that target alone, wrapped and signed, with no worker and despite a pause', async (t) => {
    const { system, receiver, target } = await oneTarget(t);
    await system.addTarget({ url: receiver.url('/other') });
    await system.json('target', 'pause', target.id);
    const { code, stdout } = await sendTest(system, target);
    assert.equal(code, 0);
    assert.match(stdout, /204/);
    assert.deepEqual(
      receiver.requests.map(({ path }) => path),
      ['/hook'],
    );
    const [request] = receiver.requests;
    verify(target.secret, request);
    const { id, type } = JSON.parse(request.body);
    assert.deepEqual([id, type], [request.id, 'webhook.test']);
  });

  test('Y5: its failure changes no state, is not retried, and is in no digest or replay', async (t) => {
    const { system, receiver, target } = await oneTarget(t, inTurn(410, 502));
    system.startWorker();
    const before = await system.json('target', 'show', target.id);
    for (const status of [/410/, /502/]) {
      const { stdout, stderr } = await sendTest(system, target);
      assert.match(stdout + stderr, status);
    }
    assert.deepEqual(await system.json('target', 'show', target.id), before);
    assert.equal((await system.json('replay', '--target', target.id, '--all')).queued, 0);
    await system.waitUntilDrained();
    assert.equal(receiver.requests.length, 2);
    assert.deepEqual(await system.database.query('SELECT FROM depesche.digest_entries'), []);
  });

  test('Y5: reaches a disabled target, which stays disabled', async (t) => {
    const { system, target } = await deliverOne(t, inTurn(410, 204));
    assert.equal((await sendTest(system, target)).code, 0);
    assert.equal(await stateOf(system, target), 'disabled');
  });

  test('Y5: passes a full slot, a throttle, a hold, a rate limit and the order', async (t) => {
    const answer = gate();
    const options = { policy: { timeout: '2m' }, args: ['--ordered', '--rate-limit', '1'] };
    const scenario = await oneTarget(t, inTurn(answer, 204), options);
    const { system, target } = scenario;
    system.startWorker();
    const { id } = await nextRequest(scenario);
    assert.equal((await sendTest(system, target)).code, 0);

    answer.open({ status: 429, headers: { 'retry-after': '900' } });
    await system.waitForAttempts(id, 1);
    assert.equal((await sendTest(system, target)).code, 0);
    assert.equal((await system.json('target', 'show', target.id)).throttled, true);
  });

  test('Y5: runs one at a time per target', async (t) => {
    const answer = gate();
    const { system, receiver, target } = await oneTarget(t, () => answer);
    const first = sendTest(system, target);
    await receiver.waitForRequests(1);
    const second = sendTest(system, target);
    await Promise.race([second, sleep(1500)]);
    answer.open(204);
    await Promise.all([first, second]);
    assert.equal(receiver.peakInFlight(), 1);
  });
});

describe('the audit log, cancelling and stopping', { concurrency: 4 }, () => {
  test('Y6: each change, showing of a secret and replay is logged with who, what and when', async (t) => {
    const { system, receiver, target } = await oneTarget(t);
    const commands = [
      'tenant create other --owner-email owner@other.example',
      'tenant update other --language de',
      'policy create slow --from standard',
      `target update ${target.id} --url ${receiver.url('/new')}`,
      `target pause ${target.id}`,
      `target resume ${target.id}`,
      `secret show ${target.id}`,
      `secret renew ${target.id}`,
      `secret replace ${target.id}`,
      `replay --target ${target.id} --all`,
      `target remove ${target.id}`,
      'tenant remove other',
    ];
    for (const [n, command] of commands.entries()) {
      const started = Date.now();
      await system.json(...command.split(' '), '--actor', `user-${n}`);
      const [entry] = (await system.json('audit')).data;
      assert.match(entry.actor, new RegExp(`user-${n}$`), command);
      assert.ok(entry.action.includes(command.split(' ')[0]), `${command}: ${entry.action}`);
      assert.ok(Date.parse(entry.at) >= started, command);
    }
  });

  test('Y7: cancelling withdraws a message from all its targets, for replays too, and can erase its body', async (t) => {
    const scenario = await oneTarget(t, inTurn(500, 204), { policy: { retry_delays: '1h' } });
    const { system, receiver } = scenario;
    const paused = await system.addTarget({ url: receiver.url('/paused') });
    await system.json('target', 'pause', paused.id);
    const id = await system.publish({ body: '"wrongly published"' });
    system.startWorker();
    await system.waitForAttempts(id, 1, { target: scenario.target.id });

    await system.json('message', 'cancel', id);
    const message = await system.json('message', 'show', id);
    assert.deepEqual(
      message.deliveries.map(({ state }) => state),
      ['cancelled', 'cancelled'],
    );
    assert.match(JSON.stringify(message), /wrongly published/);
    await system.json('target', 'resume', paused.id, '--replay');
    assert.equal((await system.json('replay', '--tenant', 'acme', '--all')).queued, 0);
    const later = await nextRequest(scenario);
    await system.waitUntilDrained();
    assert.deepEqual(deliveredIds(receiver), [later.id, later.id]);

    await system.json('message', 'cancel', id, '--erase');
    assert.doesNotMatch(JSON.stringify(await system.json('message', 'show', id)), /wrongly published/);
  });

  test('Y7: with sending off nothing goes out, and no attempt is used up', async (t) => {
    const scenario = await oneTarget(t);
    const { system, receiver } = scenario;
    system.startWorker();
    await nextRequest(scenario);
    await system.json('setting', 'set', 'sending', 'off');
    const id = await system.publish();
    await sleep(1000);
    assert.equal(receiver.requests.length, 1);
    await system.json('setting', 'set', 'sending', 'on');
    assert.deepEqual(statuses(await system.waitForState(id, 'delivered')), [204]);
  });

  test("removing a tenant erases its data and leaves another's", async (t) => {
    const { system, receiver, id } = await deliverOne(t, ({ path }) => (path === '/hook' ? 410 : 204));
    await system.addTarget({ tenant: 'other', url: receiver.url('/other') });
    await system.waitForState(await system.publish({ tenant: 'other' }), 'delivered');
    await system.json('tenant', 'remove', 'acme');
    await assertRefused(system, ['message', 'show', id], /unknown message/);
    const left = { messages: 1, attempts: 1, targets: 1, secrets: 1, dead_letters: 0, queue: 0, outbox: 0 };
    for (const [table, count] of Object.entries(left)) {
      assert.equal(await system.database.value(`SELECT count(*)::int FROM depesche.${table}`), count, table);
    }
  });
});
