// Each of these waits for a lease to run out, so they all run at once.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  fakesTime,
  gate,
  makeCertificate,
  oneTarget,
  sleep,
  startReceiver,
  startSystem,
  statuses,
  verify,
  waitFor,
  wrongClock,
} from '../support/index.mjs';
import {
  accepted,
  addNumberedTargets,
  failedAttempts,
  leaseMs,
  startRelay,
  waitForWorkers,
} from './helpers.mjs';

const patient = { policy: { timeout: '2m' } };
const hang = () => {};

describe('leases', { concurrency: true }, () => {
  test('row 24, W2: a worker killed with every slot in use is replaced within 15 s, and nothing is lost', async (t) => {
    const { system, receiver } = await oneTarget(t, hang, patient);
    const ids = await system.publishMany(50);
    const victim = system.startWorker();
    await receiver.waitForRequests(10);
    const answer = gate();
    receiver.answer = () => answer;
    await victim.stop('SIGKILL');
    system.startWorker();

    await receiver.waitForRequests(11, { timeoutMs: 15_000 });
    await waitFor('all ten slots to be usable', () => receiver.inFlight() === 10);
    answer.open(204);
    await system.waitUntilDrained();
    assert.deepEqual(accepted(receiver).sort(), ids.map((id) => `/hook ${id}`).sort());
    assert.deepEqual(await failedAttempts(system), []);
  });

  test('row 25, W2: a worker frozen past its lease sends nothing from its buffer and overwrites nothing', async (t) => {
    const lateAnswer = gate();
    const { system, receiver, target } = await oneTarget(t, () => lateAnswer, patient);
    const ids = await system.publishMany(50);
    const sleeper = system.startWorker();
    await receiver.waitForRequests(10);
    await sleeper.freeze();
    receiver.answer = () => 204;
    const successor = system.startWorker();
    await system.waitUntilDrained();

    // Had it still held the target, these answers would disable it.
    lateAnswer.open(410);
    await sleep(100);
    sleeper.signal('SIGCONT');
    await waitForWorkers(system, 2);
    assert.equal(receiver.requests.length, 60);
    assert.equal((await system.json('target', 'show', target.id)).state, 'active');
    assert.deepEqual(statuses(await system.waitForState(ids[0], 'delivered')), [204]);

    await successor.stop();
    await system.waitForState(await system.publish(), 'delivered');
    assert.equal(receiver.requests.length, 61);
  });

  test('S4: with its worker frozen, replace waits out the lease, and the old secret is never used again', async (t) => {
    const answer = gate();
    const { system, receiver, target } = await oneTarget(t, () => answer, patient);
    await system.publishMany(30);
    const worker = system.startWorker();
    await receiver.waitForRequests(10);
    await worker.freeze();
    answer.open(204);

    const { secret } = await system.json('secret', 'replace', target.id);
    const leased = 'SELECT count(*)::int FROM depesche.workers WHERE expires_at > now()';
    assert.equal(await system.database.value(leased), 0);
    assert.equal(receiver.requests.length, 10);
    worker.signal('SIGCONT');
    await system.waitUntilDrained();
    assert.ok(receiver.requests.length >= 30);
    for (const request of receiver.requests.slice(10)) verify(secret, request);
  });

  test('W2: a worker that cannot renew its lease aborts its requests before another starts any', async (t) => {
    const { system, receiver } = await oneTarget(t, hang, patient);
    const relay = await startRelay(t, system.database.url);
    await system.publishMany(20);
    system.startWorker({ env: relay.env });
    await receiver.waitForRequests(10);
    relay.silence();
    receiver.answer = () => 204;
    system.startWorker();

    await system.waitUntilDrained();
    const takenOver = receiver.requests[10].at;
    assert.ok(receiver.requests.slice(0, 10).every(({ endedAt }) => endedAt <= takenOver));
    assert.deepEqual(await failedAttempts(system), []);
  });

  test('W1: a request that takes longer than a lease is not repeated', async (t) => {
    const { system, receiver } = await oneTarget(t, () => sleep(leaseMs + 2000, 204), patient);
    const id = await system.publish();
    system.startWorker();
    await receiver.waitForRequests(1);
    system.startWorker();
    system.startWorker();
    await system.waitUntilDrained();
    assert.deepEqual(accepted(receiver), [`/hook ${id}`]);
    assert.equal(receiver.requests.length, 1);
  });

  test('wall clocks that are hours off, and jump, break no lease and no schedule', fakesTime, async (t) => {
    const tls = makeCertificate(['IP:127.0.0.1'], wrongClock('-1d').env);
    const system = await startSystem(t, { env: { DEPESCHE_CA_FILE: tls.certFile } });
    const receiver = await startReceiver(t, () => 500, { tls });
    const policy = { retry_delays: '4s,4s,4s', deadline: '1h' };
    const targets = await addNumberedTargets(system, receiver, 6, { policy });
    const clocks = [wrongClock('+3h'), wrongClock('-3h')];
    for (const { env } of clocks) system.startWorker({ env });
    await waitForWorkers(system, 2);
    const leases = () => system.database.query('SELECT id FROM depesche.workers ORDER BY id');
    const before = await leases();

    await system.publish();
    await receiver.waitForRequests(targets.length);
    clocks[0].set('-5h');
    clocks[1].set('+5h');
    await system.waitUntilDrained();
    assert.deepEqual(await leases(), before);
    for (const target of targets) {
      const requests = receiver.to(target.path);
      assert.equal(requests.length, 4);
      for (const n of [1, 2, 3]) assert.ok(requests[n].at - requests[n - 1].at >= 3900);
    }
  });
});
