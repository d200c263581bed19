import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  deliverOne,
  gate,
  inTurn,
  oneTarget,
  sleep,
  startReceiver,
  statuses,
  verify,
  waitFor,
} from '../support/index.mjs';
import {
  assertRefused,
  deliveredIds,
  hasty,
  nextRequest,
  oneTargetWithMail,
  stateOf,
  waitUntilDisabled,
} from './helpers.mjs';

/** A target under the standard five days, which has failed for `hours`, the last time `hoursAgo`. */
async function failingTarget(t, hours, hoursAgo, answer = () => 500) {
  const scenario = await oneTarget(t, answer, { policy: { retry_delays: '1h' } });
  await scenario.system.database.query(
    `UPDATE depesche.targets SET failing_for = make_interval(hours => $1), last_failure_at = now() - make_interval(hours => $2)`,
    [hours, hoursAgo],
  );
  const worker = scenario.system.startWorker();
  const stateAfterAttempt = async () => {
    await scenario.system.waitForAttempts(await scenario.system.publish(), 1);
    return stateOf(scenario.system, scenario.target);
  };
  return { ...scenario, worker, stateAfterAttempt };
}

describe('disabling', { concurrency: 4 }, () => {
  test('D1: a failure after five days of failing disables, and one just before does not', async (t) => {
    assert.equal(await (await failingTarget(t, 118, 1)).stateAfterAttempt(), 'active');
    assert.equal(await (await failingTarget(t, 118, 3)).stateAfterAttempt(), 'disabled');
  });

  test('row 17, D1: one failure, a silent week and another failure do not disable', async (t) => {
    assert.equal(await (await failingTarget(t, 0, 168)).stateAfterAttempt(), 'active');
  });

  test('D1: a success clears the failing time', async (t) => {
    const { stateAfterAttempt } = await failingTarget(t, 119, 3, inTurn(204, 500));
    await stateAfterAttempt();
    assert.equal(await stateAfterAttempt(), 'active');
  });

  test('D1: a new URL clears the failing time', async (t) => {
    const { system, receiver, target, stateAfterAttempt } = await failingTarget(t, 119, 3);
    await system.json('target', 'update', target.id, '--url', receiver.url('/new'));
    assert.equal(await stateAfterAttempt(), 'active');
  });

  test('D1: a new URL clears the throttle and the hold', async (t) => {
    const scenario = await oneTarget(t, inTurn({ status: 429, headers: { 'retry-after': '600' } }, 204));
    const { system, receiver, target } = scenario;
    system.startWorker();
    await system.waitForAttempts(await system.publish(), 1);
    assert.equal((await system.json('target', 'show', target.id)).throttled, true);
    await system.json('target', 'update', target.id, '--url', receiver.url('/new'));
    assert.equal((await nextRequest(scenario)).path, '/new');
    assert.equal((await system.json('target', 'show', target.id)).throttled, false);
  });

  test('row 15, D4: after one failure that follows a resume, the target stays active', async (t) => {
    const { system, target, stateAfterAttempt } = await failingTarget(t, 119, 3);
    assert.equal(await stateAfterAttempt(), 'disabled');
    await system.json('target', 'resume', target.id);
    assert.equal(await stateAfterAttempt(), 'active');
  });

  test('row 16, D2, D3: ten requests in flight that all get 410 make one disabling and one mail', async (t) => {
    const answer = gate();
    const { system, receiver, target, smtp } = await oneTargetWithMail(t, () => answer);
    const ids = await system.publishMany(15);
    system.startWorker();
    await receiver.waitForRequests(10);
    answer.open(410);
    await smtp.waitForMails(1);
    for (const id of ids) await system.waitForState(id, 'missed');

    assert.equal(await stateOf(system, target), 'disabled');
    assert.equal(receiver.requests.length, 10);
    assert.equal(await system.database.value('SELECT count(*)::int FROM depesche.outbox'), 1);
    assert.equal(
      (await system.json('audit')).data.filter(({ action }) => action === 'target.disable').length,
      1,
    );
  });

  test('D2: a 410 from a URL that has been changed since does not disable', async (t) => {
    const oldAnswer = gate();
    const { system, receiver, target } = await oneTarget(t, inTurn(oldAnswer, 204), { policy: hasty });
    const id = await system.publish();
    system.startWorker();
    await receiver.waitForRequests(1);
    await system.json('target', 'update', target.id, '--url', receiver.url('/new'));
    oldAnswer.open(410);
    assert.deepEqual(statuses(await system.waitForState(id, 'delivered')), [410, 204]);
    assert.equal(await stateOf(system, target), 'active');
  });

  test('row 18, D3, D4: what is published while disabled is missed, counted on resume, and can be replayed', async (t) => {
    const { system, receiver, target, id, delivery } = await deliverOne(t, inTurn(410, 204));
    assert.equal(delivery.state, 'missed');
    const later = await system.publish();
    assert.deepEqual((await system.waitForState(later, 'missed')).attempts, []);
    await assertRefused(system, ['replay', '--target', target.id, '--missed'], /disabled/);

    const { stdout, stderr } = await system.run(['target', 'resume', target.id]);
    assert.match(stdout + stderr, /\b2 .*\n?.*expires/);
    const live = await nextRequest({ system, receiver });
    assert.equal((await system.delivery(later)).state, 'missed');
    assert.equal((await system.json('replay', '--target', target.id, '--missed')).queued, 2);
    await system.waitUntilDrained();
    assert.deepEqual(deliveredIds(receiver), [id, later, live.id]);
  });

  test('D4: with no worker running, a resume without --replay still sends nothing that was missed', async (t) => {
    const { system, receiver, target, worker } = await deliverOne(t, inTurn(410, 204));
    await worker.stop();
    const missed = await system.publish();
    await system.json('target', 'resume', target.id);
    system.startWorker();
    const live = await nextRequest({ system, receiver });
    await system.waitUntilDrained();
    assert.deepEqual(deliveredIds(receiver), [live.id]);
    assert.equal((await system.delivery(missed)).state, 'missed');
  });

  test('D8: the operator hears of discards and disablings, but not of its own', async (t) => {
    const { system, target } = await oneTarget(t, inTurn(500, 500, 410), { policy: hasty });
    const backend = await startReceiver(t);
    const own = await system.addTarget({ tenant: 'operator', url: backend.url() });
    const broken = await startReceiver(t, inTurn(500, 500, 410));
    const brokenOwn = await system.addTarget({ tenant: 'operator', url: broken.url(), policy: hasty });
    system.startWorker();
    const discarded = await system.publish();
    await broken.waitForRequests(2);
    await system.publish();
    await waitUntilDisabled(system, brokenOwn);
    await system.waitUntilDrained();

    const events = backend.requests.map(({ body }) => JSON.parse(body));
    assert.deepEqual(
      events.map(({ type, data }) => [type, data.tenant, data.target, data.message]),
      [
        ['depesche.delivery.discarded', 'acme', target.id, discarded],
        ['depesche.target.disabled', 'acme', target.id, undefined],
      ],
    );
    verify(own.secret, backend.requests[0]);
  });
});

describe('pausing, removing and moving', { concurrency: 4 }, () => {
  /** Runs a command while retries keep coming, and checks that none reaches the old URL afterwards. */
  async function interruptRetries(t, command) {
    const policy = { retry_delays: Array(30).fill('300ms').join() };
    const scenario = await oneTarget(t, ({ path }) => (path === '/hook' ? 500 : 204), { policy });
    const { system, receiver, target } = scenario;
    const ids = await system.publishMany(20);
    system.startWorker();
    await receiver.waitForRequests(25);
    await system.json('target', ...command(target, receiver));
    const returned = Date.now();
    await sleep(1000);
    // The log has when each request started; its arrival may come later.
    for (const id of ids) {
      const failures = (await system.delivery(id)).attempts.filter(({ status }) => status === 500);
      assert.deepEqual(
        failures.filter((attempt) => Date.parse(attempt.started_at) > returned),
        [],
      );
    }
    return { ...scenario, ids };
  }

  test('row 19, D5: a pause stops waiting retries, and a resume lets everything flow', async (t) => {
    const { system, receiver, target, ids } = await interruptRetries(t, ({ id }) => ['pause', id]);
    ids.push(await system.publish());
    assert.equal((await system.delivery(ids.at(-1))).state, 'pending');
    receiver.answer = () => 204;
    await system.json('target', 'resume', target.id);
    await system.waitUntilDrained();
    assert.deepEqual(deliveredIds(receiver), ids);
  });

  test('row 19, D5: removing a target cancels its waiting retries', async (t) => {
    const { system, ids } = await interruptRetries(t, ({ id }) => ['remove', id]);
    for (const id of ids) assert.equal((await system.delivery(id)).state, 'cancelled');
    assert.equal(await system.delivery(await system.publish()), undefined);
  });

  test('row 19: waiting retries go to the new URL', async (t) => {
    const { receiver, ids } = await interruptRetries(t, ({ id }, moved) => [
      'update',
      id,
      '--url',
      moved.url('/new'),
    ]);
    await waitFor('all of them', () => deliveredIds(receiver).length >= ids.length);
    assert.deepEqual(deliveredIds(receiver), ids);
  });
});
