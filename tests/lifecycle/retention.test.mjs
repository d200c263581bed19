import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { oneTarget, sleep, statuses, waitFor } from '../support/index.mjs';
import { deliveredIds, nextRequest } from './helpers.mjs';

const isKept = async (system, id) => (await system.run(['message', 'show', id])).code === 0;
const waitUntilRemoved = (system, id) =>
  waitFor(`${id} to be removed`, async () => !(await isKept(system, id)), { intervalMs: 200 });
const segments = (system) => system.database.value('SELECT array_agg(id ORDER BY id) FROM depesche.segments');
const waitForSegments = (system, ids) =>
  waitFor(`the segments ${ids}`, async () => `${await segments(system)}` === `${ids}`);

const ageSegments = (system, hours) =>
  system.database.query(
    'UPDATE depesche.segments SET opened_at = opened_at - make_interval(hours => $1), closed_at = closed_at - make_interval(hours => $1)',
    [hours],
  );

describe('retention', { concurrency: 4 }, () => {
  test('Y1: workers remove what has ended, and keep a pending message with its log until it has ended too', async (t) => {
    const { system, receiver, target } = await oneTarget(t, ({ body }) => JSON.parse(body), {
      policy: { retry_delays: '1h' },
    });
    await system.json('setting', 'set', 'retention', '2s');
    const [delivered, pending] = [
      await system.publish({ body: '204' }),
      await system.publish({ body: '500' }),
    ];
    system.startWorker();
    system.startWorker();
    await receiver.waitForRequests(2);
    await waitUntilRemoved(system, delivered);
    assert.deepEqual(statuses(await system.delivery(pending)), [500]);

    receiver.answer = () => 204;
    await system.json('replay', '--target', target.id, '--missed');
    await waitUntilRemoved(system, pending);
    assert.ok(Date.now() - receiver.requests[2].at >= 2000);
    assert.deepEqual(deliveredIds(receiver), [delivered, pending]);
    assert.deepEqual(await system.database.query('SELECT FROM depesche.attempts'), []);
  });

  test('Y1: while segments come and go under load, every message arrives once', async (t) => {
    // The limit keeps a backlog, so messages move between segments while a worker has them in hand.
    const { system, receiver } = await oneTarget(t, undefined, { args: ['--rate-limit', '100'] });
    await system.json('setting', 'set', 'retention', '1s');
    system.startWorker();
    const ids = await system.publishMany(400);
    for (let n = 0; n < 150; n++) {
      ids.push(await system.publish());
      await sleep(20);
    }
    await system.waitUntilDrained();
    assert.deepEqual(deliveredIds(receiver), ids);
    await waitUntilRemoved(system, ids.at(-1));
  });

  test('row 29, P1: upkeep that meets a long transaction neither blocks publishing nor loses its message', async (t) => {
    const scenario = await oneTarget(t);
    const { system, receiver } = scenario;
    await system.json('setting', 'set', 'retention', '1s');
    const slow = await system.database.connect();
    await slow.query('BEGIN');
    const [{ id }] = (await slow.query(`SELECT depesche.publish('acme', 'slow', '{}') AS id`)).rows;
    system.startWorker();
    while ((await segments(system)).length < 4) await nextRequest(scenario);
    await slow.query('COMMIT');
    await waitUntilRemoved(system, id);
    assert.ok(deliveredIds(receiver).includes(id));
  });

  test('row 29, P1: publishing works when no worker has run for a month, and nothing young is dropped', async (t) => {
    const { system } = await oneTarget(t);
    await ageSegments(system, 31 * 24);
    const id = await system.publish();
    system.startWorker();
    await waitForSegments(system, [1, 2]);
    await system.waitForState(id, 'delivered');
    await ageSegments(system, 31 * 24);
    await waitForSegments(system, [2]);
    assert.deepEqual(statuses(await system.delivery(id)), [204]);
  });

  test('row 30: time zones and a change to daylight saving time move neither a retry nor a segment', async (t) => {
    const { system } = await oneTarget(t, () => 500, { policy: { retry_delays: '72h', jitter: 0 } });
    // A zone whose summer time began three days ago and ends in two.
    const dayOfYear = (days) => {
      const date = new Date(Date.now() + days * 86_400_000);
      return Math.floor((date - Date.UTC(date.getUTCFullYear())) / 86_400_000);
    };
    const serverZone = `STD-5:45DST-9:45,${dayOfYear(-3)},${dayOfYear(2)}`;
    await system.database.query(`ALTER DATABASE ${system.database.name} SET timezone = '${serverZone}'`);
    system.env.TZ = 'Pacific/Kiritimati';
    const id = await system.publish();
    await ageSegments(system, 21);
    system.startWorker({ env: { TZ: 'America/St_Johns' } });

    const { attempts, next_attempt_at: next } = await system.waitForAttempts(id, 1);
    assert.ok(Math.abs(Date.parse(attempts[0].started_at) - Date.now()) < 300_000);
    assert.equal(Math.round((Date.parse(next) - Date.parse(attempts[0].started_at)) / 600_000), 72 * 6);
    await waitForSegments(system, [1, 2]);
    await ageSegments(system, 167);
    await sleep(2500);
    assert.deepEqual(await segments(system), [1, 2]);
    await ageSegments(system, 1);
    await waitForSegments(system, [2]);
  });
});
