import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import tls from 'node:tls';
import {
  certificate,
  deliverOne,
  inTurn,
  listen,
  measuresMemory,
  oneTarget,
  peakMegabytes,
  sleep,
  startSystem,
  statuses,
  waitFor,
} from '../support/index.mjs';

const twoAttempts = { retry_delays: '10ms' };

/** Writes as fast as the worker reads, for as long as it does. */
function flood(response, status) {
  const chunk = Buffer.alloc(65_536, 'x');
  const write = () => response.write(chunk) && setImmediate(write);
  response.writeHead(status).on('drain', write);
  write();
}

function drip(response, status) {
  response.writeHead(status).write('x');
  const timer = setInterval(() => response.write('x'), 200);
  response.on('close', () => clearInterval(timer));
}

/** A target at a TLS server that speaks HTTP by hand, or fails to. */
async function rawTarget(t, onSocket, policy) {
  const system = await startSystem(t);
  const server = tls.createServer(certificate(), (socket) => onSocket(socket.on('error', () => {})));
  await system.addTarget({ url: `https://127.0.0.1:${await listen(t, server)}/`, policy });
  system.startWorker();
  return system;
}

describe('responses', { concurrency: 6 }, () => {
  test('R2: every 2xx is a success', async (t) => {
    const codes = [200, 201, 202, 204, 299];
    const { system, receiver } = await oneTarget(t, inTurn(...codes));
    await system.publishMany(codes.length);
    system.startWorker();
    await system.waitUntilDrained();
    assert.equal(receiver.requests.length, codes.length);
    assert.equal((await system.json('message', 'list', '--state', 'delivered')).data.length, codes.length);
  });

  test('R2: 400, 401, 404 and every other failure are retried', async (t) => {
    const codes = [304, 400, 401, 403, 404, 422, 500, 503, 204];
    const policy = { retry_delays: codes.map(() => '10ms').join() };
    const { delivery } = await deliverOne(t, inTurn(...codes), { policy });
    assert.equal(delivery.state, 'delivered');
    assert.deepEqual(statuses(delivery), codes);
  });

  test('R3: an attempt is logged with its start, duration and the first KiB of a failure', async (t) => {
    const failure = () => sleep(200, { status: 500, body: `${'a'.repeat(1024)}beyond` });
    const { delivery, receiver } = await deliverOne(t, failure, { policy: twoAttempts });
    const [attempt] = delivery.attempts;
    assert.equal(attempt.response, 'a'.repeat(1024));
    assert.ok(attempt.duration_ms >= 199, `${attempt.duration_ms} ms`);
    const [started, arrived] = [Date.parse(attempt.started_at), receiver.requests[0].at];
    assert.ok(started - 500 <= arrived && arrived <= started + attempt.duration_ms + 500);
  });

  test('row 1: NUL, 0xFF and half a character in a response are logged, with the rest of the batch', async (t) => {
    const bodies = [Buffer.from('a\0b'), Buffer.from([0xff, 0xfe]), Buffer.from(`${'x'.repeat(1023)}ä`)];
    const { system, receiver } = await oneTarget(t, undefined, { policy: twoAttempts });
    receiver.answer = ({ id, body }) => {
      const hostile = bodies[JSON.parse(body).n];
      const isFirst = receiver.requests.filter((request) => request.id === id).length === 1;
      return hostile && isFirst ? { status: 500, body: hostile } : 204;
    };
    const ids = await system.publishMany(8);
    system.startWorker();
    await system.waitUntilDrained();
    for (const [n, id] of ids.entries()) {
      assert.deepEqual(statuses(await system.delivery(id)), n < bodies.length ? [500, 204] : [204]);
    }
  });

  for (const respond of [flood, drip]) {
    test(`row 2: a response that never ends (${respond.name}) frees its slot, and its status decides`, async (t) => {
      const answer = ({ index }, response) => respond(response, index === 0 ? 500 : 200);
      const policy = { ...twoAttempts, timeout: '3s', concurrency: 1 };
      const { delivery, receiver } = await deliverOne(t, answer, { policy });
      assert.equal(delivery.state, 'delivered');
      assert.deepEqual(statuses(delivery), [500, 200]);
      await waitFor('the connection to be dropped', () => receiver.inFlight() === 0);
    });
  }

  test('R3: endless responses hold no memory', measuresMemory, async (t) => {
    const policy = { ...twoAttempts, timeout: '3s' };
    const { worker } = await deliverOne(t, (_, response) => flood(response, 500), { policy });
    assert.ok(peakMegabytes(worker.pid) < 64, `${peakMegabytes(worker.pid)} MB`);
  });

  test('R2: a 2xx counts even if the connection breaks in its body', async (t) => {
    const cutOff = 'HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\nhalf';
    const system = await rawTarget(t, (socket) => socket.once('data', () => socket.end(cutOff)));
    assert.deepEqual(statuses(await system.waitForState(await system.publish(), 'delivered')), [200]);
  });

  test('R2: a 2xx after the timeout is a failure', async (t) => {
    const policy = { ...twoAttempts, timeout: '1s' };
    const { delivery } = await deliverOne(t, () => sleep(4000, 204, { ref: false }), { policy });
    assert.equal(delivery.state, 'discarded');
    assert.deepEqual(statuses(delivery), [null, null]);
    assert.match(delivery.attempts[0].error, /time(d )?out/i);
  });

  test('row 3: the final status decides, not a 100 or 103 before it', async (t) => {
    const answer = ({ index }, response) => {
      response.writeContinue();
      response.writeEarlyHints({ link: '</style.css>; rel=preload' });
      return index === 0 ? 500 : 204;
    };
    const { delivery } = await deliverOne(t, answer, { policy: twoAttempts });
    assert.deepEqual(statuses(delivery), [500, 204]);
  });

  test('row 3: a 103 with nothing after it is a timeout', async (t) => {
    const hint = (_, response) => response.writeEarlyHints({ link: '</style.css>; rel=preload' });
    const { delivery } = await deliverOne(t, hint, { policy: { ...twoAttempts, timeout: '1s' } });
    assert.deepEqual(statuses(delivery), [null, null]);
  });

  test('row 3: a 204 sent before our body was read is one delivery', async (t) => {
    let requests = 0;
    const answerEarly = (socket) =>
      socket.once('data', () => {
        requests++;
        socket.pause().write('HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n');
      });
    const system = await rawTarget(t, answerEarly, { timeout: '3s' });
    const id = await system.publish({ body: JSON.stringify('x'.repeat(1_000_000)) });
    assert.deepEqual(statuses(await system.waitForState(id, 'delivered')), [204]);
    assert.equal(requests, 1);
  });

  test('row 3, R1: a redirect is a failure and is not followed', async (t) => {
    const redirects = [302, 307].map((status) => ({ status, headers: { location: '/elsewhere' } }));
    const { delivery, receiver } = await deliverOne(t, inTurn(...redirects), { policy: twoAttempts });
    assert.equal(delivery.state, 'discarded');
    assert.deepEqual(statuses(delivery), [302, 307]);
    assert.deepEqual(receiver.to('/elsewhere'), []);
  });

  test('row 4: waiting for a slot does not count against the timeout', async (t) => {
    const { system, receiver } = await oneTarget(t, () => sleep(4000, 204), { policy: { timeout: '7s' } });
    await system.publishMany(30);
    system.startWorker();
    await system.waitUntilDrained();
    assert.deepEqual(
      receiver.requests.map((request) => request.status),
      Array(30).fill(204),
    );
  });

  test('row 6: a connection closed just as it is reused loses nothing', async (t) => {
    const used = new WeakSet();
    const closeOnReuse = (_, { req: { socket } }) => {
      if (used.has(socket)) return void socket.destroy();
      used.add(socket);
      return 204;
    };
    const { system, receiver, id: first } = await deliverOne(t, closeOnReuse, { policy: twoAttempts });
    const second = await system.publish();
    await system.waitForState(second, 'delivered');
    assert.deepEqual(
      receiver.requests.map((request) => request.id),
      [first, second, second],
    );
  });

  test('R3: an answer that is not HTTP is a failure with a cause', async (t) => {
    const system = await rawTarget(t, (socket) => socket.once('data', () => socket.end('\0\xff 200 OK\n')));
    const [attempt] = (await system.waitForAttempts(await system.publish(), 1)).attempts;
    assert.equal(attempt.status, null);
    assert.match(attempt.error, /\w+/);
  });
});
