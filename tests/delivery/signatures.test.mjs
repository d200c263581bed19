import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { deliverOne, inTurn, oneTarget, verify } from '../support/index.mjs';

describe('what a receiver gets', { concurrency: 4 }, () => {
  test('R1, S1: a POST of JSON that the official library accepts, unless it was altered', async (t) => {
    const { receiver, target, id } = await deliverOne(t);
    const [request] = receiver.requests;
    assert.deepEqual(
      [request.method, request.headers['content-type'], request.id],
      ['POST', 'application/json', id],
    );
    assert.match(request.headers['webhook-signature'], /^v1,[\w+/]{43}=$/);
    verify(target.secret, request);
    assert.throws(() => verify(target.secret, { ...request, body: '{"id": 2}' }), /signature/);
  });

  test('S1: a retry keeps the id and has the timestamp of its own attempt', async (t) => {
    const { receiver, target } = await deliverOne(t, inTurn(500, 204), { policy: { retry_delays: '2s' } });
    const [first, retry] = receiver.requests;
    assert.equal(retry.id, first.id);
    assert.ok(retry.headers['webhook-timestamp'] > first.headers['webhook-timestamp']);
    verify(target.secret, retry);
  });

  test('S2: each target has its own secret of 32 bytes', async (t) => {
    const { system, receiver, target } = await oneTarget(t);
    const other = await system.addTarget({ url: receiver.url('/other') });
    assert.match(target.secret, /^whsec_[\w+/]{43}=$/);
    await system.publish();
    system.startWorker();
    await receiver.waitForRequests(2);
    verify(other.secret, receiver.to('/other')[0]);
    assert.throws(() => verify(target.secret, receiver.to('/other')[0]), /signature/);
  });

  test('row 14, S2: an imported secret with NUL bytes verifies on an attempt, a retry and a replay', async (t) => {
    const secret = `whsec_${Buffer.from('\0abc\0\0def\xff'.padEnd(32, '\0'), 'latin1').toString('base64')}`;
    const options = { policy: { retry_delays: '10ms' }, args: ['--secret', secret] };
    const { system, receiver, target, id } = await deliverOne(t, inTurn(500, 204), options);
    await system.json('replay', '--target', target.id, '--message', id);
    for (const request of await receiver.waitForRequests(3)) {
      assert.equal(request.id, id);
      verify(secret, request);
    }
  });

  test('row 13, P2: a body arrives byte for byte', async (t) => {
    const { system, receiver, target } = await oneTarget(t);
    const bodies = [
      ' {\t"b" :1 ,\r\n"a":2,"a":3 }\n',
      '{"big": 1e400, "long": 123456789012345678901234567890, "zero": -0.0}',
      String.raw`{"nul": "\u0000", "slash": "\/", "backslash": "\\x41", "pair": "\ud83d\ude00"}`,
      '"Grüße 😀 \u2028"',
      '0',
      JSON.stringify('x'.repeat(2 ** 20 - 2)),
    ];
    const ids = await Promise.all(bodies.map((body) => system.publish({ body })));
    system.startWorker();
    for (const request of await receiver.waitForRequests(bodies.length)) {
      const published = bodies[ids.indexOf(request.id)];
      assert.ok(request.body.equals(Buffer.from(published)), published.slice(0, 80));
      verify(target.secret, request);
    }
  });

  test("P3: an envelope has the time of the call, not of its transaction's start, unless one is given", async (t) => {
    const { system, receiver } = await oneTarget(t);
    const backend = await system.database.connect();
    await backend.query('BEGIN; SELECT pg_sleep(0.05)');
    const before = Date.now();
    await backend.query(`SELECT depesche.publish('acme', 'now', '1', envelope => true); COMMIT`);
    const after = Date.now();
    await system.json(
      ...'publish --tenant acme --type then 2 --envelope --occurred-at 2020-01-31'.split(' '),
    );
    system.startWorker();
    const bodies = (await receiver.waitForRequests(2)).map(({ body }) => JSON.parse(body));
    const [now, then] = bodies.sort((a, b) => a.data - b.data).map(({ timestamp }) => timestamp);
    assert.match(now, /\.\d{6}Z$/);
    assert.ok(before <= Date.parse(now) && Date.parse(now) <= after, now);
    assert.equal(then, '2020-01-31T00:00:00.000000Z');
  });

  test('P5, P6: each environment has its own idempotency keys, and reaches only its own targets', async (t) => {
    const { system, receiver } = await oneTarget(t);
    await system.json('setting', 'set', 'environments', 'production,sandbox');
    await system.addTarget({ url: receiver.url('/sandbox'), args: ['--environment', 'sandbox'] });
    const publish = 'publish --tenant acme --type a.b {} --idempotency-key same --environment'.split(' ');
    const production = await system.json(...publish, 'production');
    const sandbox = await system.json(...publish, 'sandbox');
    assert.notEqual(sandbox.id, production.id);
    system.startWorker();
    await system.waitUntilDrained();
    assert.deepEqual(receiver.requests.map(({ path, id }) => `${path} ${id}`).sort(), [
      `/hook ${production.id}`,
      `/sandbox ${sandbox.id}`,
    ]);
  });
});
