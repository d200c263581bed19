import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  deliverOne,
  gate,
  inTurn,
  measuresMemory,
  oneTarget,
  peakMegabytes,
  statuses,
  times,
  verify,
  waitFor,
} from '../support/index.mjs';
import { assertRefused, hasty, idsOf, nextRequest } from './helpers.mjs';

const replay = (system, ...flags) => system.json('replay', ...flags);

/** A message with no queue row and no dead letter counts as delivered. */
async function storeDelivered(system, count) {
  await system.database.query(
    `INSERT INTO depesche.messages (id, segment, tenant_id, environment, event_type, target_ids, body)
     SELECT depesche.new_message_id(), 1, tenant_id, environment, 'old', ARRAY[id], '{}' FROM depesche.targets, generate_series(1, $1)`,
    [count],
  );
}

describe('replay', { concurrency: 4 }, () => {
  test('Y2: chooses by state, message, type, time, target and tenant, and a dry run changes nothing', async (t) => {
    const { system, receiver, target } = await oneTarget(t, ({ body }) => JSON.parse(body), {
      policy: hasty,
    });
    await system.addTarget({ url: receiver.url('/second'), policy: hasty, args: ['--events', 'bid.*'] });
    await system.addTarget({ tenant: 'other', url: receiver.url('/other'), policy: hasty });
    const delivered = await system.publish({ body: '204' });
    await system.publish({ body: '500' });
    const middle = await system.database.value('SELECT depesche.rfc3339(now())');
    await system.publish({ body: '500', type: 'bid.received' });
    await system.publish({ body: '500', tenant: 'other' });
    const worker = system.startWorker();
    await system.waitUntilDrained();
    await worker.stop();

    const own = `--target ${target.id}`;
    const expected = {
      [`${own} --message ${delivered}`]: 1,
      [`${own} --missed`]: 2,
      [`${own} --all`]: 3,
      [`${own} --all --type bid.received`]: 1,
      [`${own} --all --since ${middle}`]: 1,
      [`${own} --all --until ${middle}`]: 2,
      '--tenant acme --missed': 3,
      '--all-targets --missed': 4,
      '--all-targets --all --since 1h': 5,
    };
    for (const [flags, count] of Object.entries(expected)) {
      assert.equal((await replay(system, ...flags.split(' '), '--dry-run')).queued, count, flags);
    }
    assert.equal((await replay(system, '--tenant', 'acme', '--missed')).queued, 3);
    assert.equal((await replay(system, '--all-targets', '--all')).queued, 2);
  });

  test("Y3: keeps the id and bytes, signs with today's secret, starts a fresh schedule and keeps the log", async (t) => {
    const { system, receiver, target } = await oneTarget(t, inTurn(500, 500, 503, 204), { policy: hasty });
    const id = await system.database.value(
      `SELECT depesche.publish('acme', 'a', '{ "b" : 1e400 }', envelope => true)`,
    );
    system.startWorker();
    await system.waitForState(id, 'discarded');
    const { secret } = await system.json('secret', 'replace', target.id);
    await replay(system, '--target', target.id, '--message', id);
    assert.deepEqual(statuses(await system.waitForState(id, 'delivered')), [500, 500, 503, 204]);
    const [first, , , last] = receiver.requests;
    assert.deepEqual([last.id, last.body], [id, first.body]);
    verify(secret, last);
  });

  test('row 21, Y4: replaying a waiting retry makes it due now, and keeps its deadline and its place', async (t) => {
    const { system, target } = await oneTarget(t, () => 500, { policy: { retry_delays: '1h,1h' } });
    const id = await system.publish();
    system.startWorker();
    await system.waitForAttempts(id, 1);
    const deadline = () => system.database.value('SELECT deadline FROM depesche.queue');
    const before = await deadline();
    await replay(system, '--target', target.id, '--message', id);
    await system.waitForAttempts(id, 2);
    assert.deepEqual(await deadline(), before);
    await replay(system, '--target', target.id, '--missed');
    assert.deepEqual(statuses(await system.waitForState(id, 'discarded')), [500, 500, 500]);
  });

  test('Y4: a replay of the missed leaves what is discarded while it runs', async (t) => {
    const { system, target } = await oneTarget(t, () => 500, { policy: { retry_delays: '1ms' } });
    const worker = system.startWorker();
    await system.waitForState(await system.publish(), 'discarded');
    await worker.stop();
    const queuedIfEndedIn = async (offset) => {
      await system.database.value('UPDATE depesche.dead_letters SET ended_at = now() + $1 RETURNING 1', [
        offset,
      ]);
      return (await replay(system, '--target', target.id, '--missed')).queued;
    };
    assert.equal(await queuedIfEndedIn('1 hour'), 0);
    assert.equal(await queuedIfEndedIn('-1 hour'), 1);
  });

  test('row 21, Y4: replaying a delivery in flight sends it once', async (t) => {
    const answer = gate();
    const scenario = await oneTarget(t, inTurn(answer, 204));
    const { system, receiver, target } = scenario;
    system.startWorker();
    const { id } = await nextRequest(scenario);
    assert.equal((await replay(system, '--target', target.id, '--all')).queued, 0);
    answer.open(204);
    assert.deepEqual(statuses(await system.waitForState(id, 'delivered')), [204]);
    assert.equal(receiver.requests.length, 1);
  });

  test('row 21, Y4: replays at the same time queue each delivery once', async (t) => {
    const { system, receiver, target } = await oneTarget(t);
    await storeDelivered(system, 2000);
    const results = await Promise.all(times(3, () => replay(system, '--target', target.id, '--all')));
    assert.equal(
      results.reduce((total, { queued }) => total + queued, 0),
      2000,
    );
    system.startWorker();
    await system.waitUntilDrained();
    assert.equal(receiver.requests.length, 2000);
    assert.equal(new Set(idsOf(receiver.requests)).size, 2000);
  });

  test(
    'row 22, Y4: a million are replayed in constant memory, and live messages go first',
    measuresMemory,
    async (t) => {
      const scenario = await oneTarget(t);
      const { system, receiver, target } = scenario;
      await storeDelivered(system, 1_000_000);
      const command = system.start(['replay', '--target', target.id, '--all', '--json']);
      let peak = 0;
      const hasEnded = () => {
        try {
          peak = peakMegabytes(command.pid);
        } catch {
          return command.exit;
        }
      };
      await waitFor('the replay', hasEnded, { timeoutMs: 400_000 });
      assert.equal(JSON.parse(command.stdout).queued, 1_000_000);
      assert.ok(peak > 0 && peak < 50, `${peak} MB`);

      system.startWorker();
      await receiver.waitForRequests(100);
      const before = receiver.requests.length;
      assert.ok((await nextRequest(scenario)).index < before + 20_000);
    },
  );

  test('Y4: a range older than the retention and an unknown message are refused', async (t) => {
    const { system, receiver, target } = await deliverOne(t);
    const flags = ['replay', '--target', target.id];
    await assertRefused(system, [...flags, '--all', '--since', '30d', '--until', '20d'], /retention/);
    await assertRefused(system, [...flags, '--message', `msg_${'0'.repeat(32)}`], /msg_0{32}/);
    await system.waitUntilDrained();
    assert.equal(receiver.requests.length, 1);
  });
});
