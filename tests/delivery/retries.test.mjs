import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { deliverOne, gate, inTurn, oneTarget, sleep, statuses } from '../support/index.mjs';

const [second, minute, hour] = [1000, 60_000, 3_600_000];
const failure = (retryAfter) => ({ status: 500, headers: { 'retry-after': retryAfter } });
const endOf = (attempt) => Date.parse(attempt.started_at) + attempt.duration_ms;

/** HTTP's three ways to write a time. */
function dateForms(time) {
  const date = new Date(time);
  const [weekday, day, month, year, clock] = date.toUTCString().replace(',', '').split(' ');
  const longWeekday = date.toLocaleDateString('en-US', { weekday: 'long', timeZone: 'UTC' });
  return [
    date.toUTCString(),
    `${longWeekday}, ${day}-${month}-${year.slice(2)} ${clock} GMT`,
    `${weekday} ${month} ${String(Number(day)).padStart(2)} ${clock} ${year}`,
  ];
}

/** Fails one message for each Retry-After value, and returns their deliveries. */
async function afterRetryAfter(t, values, policy) {
  const { system } = await oneTarget(t, ({ body }) => failure(values[JSON.parse(body).n]), { policy });
  const ids = await system.publishMany(values.length);
  system.startWorker({ env: { TZ: 'Asia/Kathmandu' } });
  const deliveries = [];
  for (const id of ids) deliveries.push(await system.waitForAttempts(id, 1));
  return deliveries;
}

const waitOf = (delivery) => Date.parse(delivery.next_attempt_at) - endOf(delivery.attempts[0]);

function assertNear(actual, expected, label) {
  assert.ok(Math.abs(actual - expected) < 2 * second, `${label}: ${actual} ms, expected ${expected} ms`);
}

describe('retries', { concurrency: 5 }, () => {
  test('T1: each wait is at least its delay, and after the last failure the delivery is discarded', async (t) => {
    const policy = { retry_delays: '200ms,600ms,400ms' };
    const { system, receiver, delivery } = await deliverOne(t, () => 500, { policy });
    assert.deepEqual([delivery.state, delivery.next_attempt_at], ['discarded', null]);
    assert.deepEqual(statuses(delivery), [500, 500, 500, 500]);
    for (const [n, delay] of [200, 600, 400].entries()) {
      const waited = receiver.requests[n + 1].at - receiver.requests[n].endedAt;
      assert.ok(waited >= delay - 20, `waited ${waited} ms of ${delay} ms`);
    }
    receiver.answer = () => 204;
    await system.waitForState(await system.publish(), 'delivered');
    assert.equal(receiver.requests.length, 5);
  });

  test('T1: jitter lengthens each wait by its own random part', async (t) => {
    const deliveries = await afterRetryAfter(t, Array(20).fill(''), { retry_delays: '1h', jitter: 0.5 });
    const waits = deliveries.map(waitOf);
    assert.ok(Math.min(...waits) >= hour - second && Math.max(...waits) <= 1.5 * hour + second, `${waits}`);
    assert.ok(Math.max(...waits) - Math.min(...waits) > 5 * minute, `${waits}`);
  });

  test('T1: a waiting retry survives a restart and keeps its place in the schedule', async (t) => {
    const { system, receiver } = await oneTarget(t, () => 500, { policy: { retry_delays: '3s,10ms' } });
    const id = await system.publish();
    const worker = system.startWorker();
    await receiver.waitForRequests(1);
    await worker.stop();
    system.startWorker();
    assert.deepEqual(statuses(await system.waitForState(id, 'discarded')), [500, 500, 500]);
    assert.ok(receiver.requests[1].at - receiver.requests[0].endedAt >= 3 * second - 20);
  });

  test('row 7, T2: Retry-After lengthens the wait, in seconds and in each date form', async (t) => {
    const time = Date.now() + 2 * hour;
    const [inSeconds, ...dated] = await afterRetryAfter(t, ['36000', ...dateForms(time)], { jitter: 0 });
    assertNear(waitOf(inSeconds), 10 * hour, 'seconds');
    for (const [n, delivery] of dated.entries()) {
      assertNear(Date.parse(delivery.next_attempt_at), time, dateForms(time)[n]);
    }
  });

  test('row 7, T2: a short, negative, past or malformed Retry-After changes nothing', async (t) => {
    const values = ['0', '1', '-5', 'soon', '7200.5', '7200 please', ...dateForms(Date.now() - hour)];
    const deliveries = await afterRetryAfter(t, values, { retry_delays: '10m', jitter: 0 });
    for (const [n, delivery] of deliveries.entries()) assertNear(waitOf(delivery), 10 * minute, values[n]);
  });

  test('row 7, T3: a Retry-After beyond the deadline discards at once, however enormous', async (t) => {
    const values = [
      String(91 * 3600),
      '9223372036854775807',
      '9'.repeat(25),
      'Fri, 31 Dec 9999 23:59:59 GMT',
    ];
    const deliveries = await afterRetryAfter(t, values);
    assert.deepEqual(
      deliveries.map(({ state }) => state),
      values.map(() => 'discarded'),
    );
  });

  test('T3: an attempt that would end after the deadline is moved up', async (t) => {
    const [delivery] = await afterRetryAfter(t, [''], {
      retry_delays: '2h,2h',
      deadline: '1h',
      timeout: '1m',
    });
    const wait = Date.parse(delivery.next_attempt_at) - Date.parse(delivery.attempts[0].started_at);
    assert.ok(wait > 55 * minute && wait <= 59 * minute, `${wait} ms`);
  });

  test('T3: the attempt that was moved up is the last', async (t) => {
    const policy = { retry_delays: '1h,10ms,10ms', deadline: '12s', timeout: '2s' };
    const { delivery } = await deliverOne(t, () => 500, { policy });
    assert.deepEqual([delivery.state, statuses(delivery)], ['discarded', [500, 500]]);
  });

  for (const cause of ['our own downtime', 'a pause']) {
    test(`T3, T4: the deadline runs on through ${cause}, but only for a delivery that was tried`, async (t) => {
      const policy = { retry_delays: '4s', deadline: '8s', timeout: '2s' };
      const answer = gate();
      const { system, receiver, target } = await oneTarget(t, inTurn(answer, 204), { policy });
      const tried = await system.publish();
      const worker = system.startWorker();
      await receiver.waitForRequests(1);
      const stopped = cause === 'a pause' ? system.json('target', 'pause', target.id) : worker.stop();
      await Promise.race([stopped, sleep(1000)]);
      answer.open(500);
      await stopped;
      const untried = await system.publish();

      await sleep(8 * second);
      if (cause === 'a pause') await system.json('target', 'resume', target.id);
      else system.startWorker();
      await system.waitForState(untried, 'delivered');
      assert.match(JSON.stringify(await system.waitForState(tried, 'discarded')), /deadline/);
      assert.deepEqual(
        receiver.requests.map(({ id }) => id),
        [tried, untried],
      );

      const reported =
        'SELECT depesche.message_id_text(message_id) AS id, cause FROM depesche.digest_entries';
      assert.deepEqual(await system.database.query(reported), [{ id: tried, cause: 'deadline' }]);
      await system.json('replay', '--target', target.id, '--missed');
      assert.deepEqual(statuses(await system.waitForState(tried, 'delivered')), [500, 204]);
    });
  }
});
