import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import net from 'node:net';
import { describe, test } from 'node:test';
import {
  binary,
  certificate,
  cpuSeconds,
  listen,
  makeCertificate,
  oneTarget,
  preload,
  run,
  startReceiver,
  startSystem,
} from '../support/index.mjs';

const privateDns = await preload('resolver');
const withoutTrustStore = ['-rm', 'sh', '-c', 'mount -t tmpfs none /etc/ssl/certs && exec "$@"', 'sh'];
const canHideTrustStore = spawnSync('unshare', [...withoutTrustStore, 'true']).status === 0;

/** The cause that the first attempt to this URL is logged with. */
async function causeOfFailure(t, url, env) {
  const system = await startSystem(t, { env });
  await system.addTarget({ url });
  system.startWorker({ env: privateDns });
  const { state, attempts } = await system.waitForAttempts(await system.publish(), 1);
  assert.deepEqual([state, attempts[0].status], ['pending', null]);
  return attempts[0].error;
}

describe('connections', { concurrency: 4 }, () => {
  test('R1: a certificate that nobody trusted gets no request', async (t) => {
    const receiver = await startReceiver(t, undefined, { tls: makeCertificate(['IP:127.0.0.1']) });
    assert.match(await causeOfFailure(t, receiver.url()), /TLS/);
    assert.deepEqual(receiver.requests, []);
  });

  test('R1: a trusted certificate for another host gets no request', async (t) => {
    const tls = makeCertificate(['DNS:other.test']);
    const receiver = await startReceiver(t, undefined, { tls });
    assert.match(await causeOfFailure(t, receiver.url(), { DEPESCHE_CA_FILE: tls.certFile }), /TLS/);
    assert.deepEqual(receiver.requests, []);
  });

  test('R3: a closed port is logged as refused', async (t) => {
    // Ours on 127.0.0.1, so that on 127.0.0.2 it can be nobody's.
    const port = await listen(t, net.createServer());
    assert.match(await causeOfFailure(t, `https://127.0.0.2:${port}/`), /refused/i);
  });

  test('R3: a name that does not exist is logged as DNS', async (t) => {
    assert.match(await causeOfFailure(t, 'https://missing.hooks.test/'), /DNS/);
  });

  test('connections are kept warm', async (t) => {
    const { system, receiver } = await oneTarget(t);
    await system.publishMany(500);
    system.startWorker();
    await system.waitUntilDrained();
    assert.ok(receiver.connections <= 10, `${receiver.connections} connections`);
  });

  test('row 12: a thousand new connections do not each parse the trust store', async (t) => {
    const { system, receiver } = await oneTarget(t, () => ({
      status: 204,
      headers: { connection: 'close' },
    }));
    await system.publishMany(1000);
    const worker = system.startWorker();
    await system.waitUntilDrained({ timeoutMs: 180_000 });
    assert.equal(receiver.connections, 1000);
    // A handshake costs about 1 ms of CPU, and parsing the store about 50 ms.
    assert.ok(cpuSeconds(worker.pid) < 20, `${cpuSeconds(worker.pid)} s`);
  });

  const needsNamespace = { skip: !canHideTrustStore && 'this user may not create a mount namespace' };
  test('row 12: without a trust store the worker says so at start', needsNamespace, async (t) => {
    const system = await startSystem(t, { env: { DEPESCHE_CA_FILE: undefined } });
    const options = { env: system.env, timeout: 30_000 };
    const { code, stderr } = await run('unshare', [...withoutTrustStore, binary, 'worker'], options);
    assert.equal(code, 1);
    assert.match(stderr, /ca-certificates|--ca-file/);
  });

  test('a --ca-file that holds no certificate is refused at start', async (t) => {
    const { keyFile } = certificate();
    const system = await startSystem(t, { env: { DEPESCHE_CA_FILE: keyFile } });
    const { code, stderr } = await system.run(['worker'], { timeout: 30_000 });
    assert.ok(code > 0);
    assert.ok(stderr.includes(keyFile), stderr);
  });
});
