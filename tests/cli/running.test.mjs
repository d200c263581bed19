import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import { test } from 'node:test';
import { certificate, oneTarget, run, start, startSystem } from '../support/index.mjs';
import { assertRefused, fileWith, onPath } from './support.mjs';

const anyPort = ['--listen', '127.0.0.1:0'];

test('serve delivers too, unless told --no-worker', async (t) => {
  const { system, receiver } = await oneTarget(t);
  const siteOnly = system.start(['serve', '--no-worker', ...anyPort]);
  await siteOnly.waitForOutput(/listening on http:/);
  await system.waitForState(await system.publish(), 'pending');
  assert.deepEqual((await system.json('status')).workers, []);

  const both = system.start(['serve', ...anyPort]);
  await receiver.waitForRequests(1);
  assert.deepEqual(await siteOnly.stop('SIGINT'), { code: 0, signal: null });
  assert.deepEqual(await both.stop('SIGTERM'), { code: 0, signal: null });
});

test('serve speaks TLS when given a certificate, and never falls back to plain HTTP', async (t) => {
  const system = await startSystem(t);
  const { cert, certFile, keyFile } = certificate();
  const server = system.start(['serve', ...anyPort], {
    env: { DEPESCHE_TLS_CERT: certFile, DEPESCHE_TLS_KEY: keyFile },
  });
  const [, url, address] = await server.waitForOutput(/listening on (https:\/\/(\S+))/);
  const [response] = await once(https.get(`${url}/healthz`, { ca: cert, agent: false }), 'response');
  assert.equal(response.resume().statusCode, 200);

  const empty = fileWith('');
  assertRefused(
    await system.run(['serve', ...anyPort, '--tls-cert', empty, '--tls-key', empty]),
    1,
    /is empty/,
  );
  assertRefused(await system.run(['serve', '--listen', address]), 1, /cannot listen on .* in use/);
});

test('a worker raises its limit on open files as far as it may', async (t) => {
  const system = await startSystem(t);
  const script = 'ulimit -Sn 256 && ulimit -Hn 900 && exec depesche worker --metrics-listen 127.0.0.1:0';
  const worker = start(t, 'bash', ['-c', script], { env: onPath(system.env) });
  await worker.waitForOutput(/metrics on/);
  assert.match(fs.readFileSync(`/proc/${worker.pid}/limits`, 'utf8'), /Max open files +900 +900/);
});

test('a reader that leaves early is no error', async (t) => {
  const { system } = await oneTarget(t);
  await system.publishMany(3000);
  const script = 'depesche message list --limit 4000 | head -n 1';
  const { code, stderr } = await run('bash', ['-o', 'pipefail', '-c', script], { env: onPath(system.env) });
  assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
});
