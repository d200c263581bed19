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
});
