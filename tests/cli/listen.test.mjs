import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import { test } from 'node:test';
import { Webhook } from 'standardwebhooks';
import { binary, certificate, freePort, start, startSystem, temporaryFolder } from '../support/index.mjs';

const secret = `whsec_${Buffer.alloc(32, 1).toString('base64')}`;

async function startListening(t, args, env) {
  const listener = start(t, binary, ['listen', ...args], { env });
  [, listener.url, listener.caFile] = await listener.waitForOutput(/listening on (\S+)[^]*CA_FILE='(.+)'/);
  return listener;
}

async function post({ url, caFile }, body, { signedAt = new Date(), signedBody = body } = {}) {
  const headers = {
    'webhook-id': 'msg_1',
    'webhook-timestamp': Math.floor(signedAt / 1000),
    'webhook-signature': `v1,b2xk ${new Webhook(secret).sign('msg_1', signedAt, signedBody)}`,
  };
  const request = https.request(url, { method: 'POST', headers, ca: fs.readFileSync(caFile) }).end(body);
  const [response] = await once(request, 'response');
  return response.resume().statusCode;
}

test('listen accepts what the official library signs, and nothing altered or stale', async (t) => {
  const env = { XDG_STATE_HOME: temporaryFolder() };
  const listener = await startListening(
    t,
    ['--listen', '127.0.0.1:0', '--secret', secret, '--status', '503'],
    env,
  );
  assert.equal(await post(listener, '{"a": "\x1b[2J"}'), 503);
  assert.equal(await post(listener, '{"a": 2}', { signedBody: '{"a": 1}' }), 401);
  assert.equal(await post(listener, '{}', { signedAt: new Date(Date.now() - 600_000) }), 401);
  assert.deepEqual(await listener.stop('SIGINT'), { code: 0, signal: null });
  assert.match(
    listener.stdout,
    /msg_1 {2}verified {2}-> 503\n {2}\{"a": "\\u001b\[2J"\}\n.*does not match[^]*timestamp/,
  );
});

test('listen keeps its certificate, and says so when it has no secret to verify with', async (t) => {
  const env = { XDG_STATE_HOME: temporaryFolder() };
  const first = await startListening(t, ['--listen', '127.0.0.1:0'], env);
  const shown = fs.readFileSync(first.caFile, 'utf8');
  await first.stop();
  const second = await startListening(t, ['--listen', '127.0.0.1:0'], env);
  assert.equal(fs.readFileSync(second.caFile, 'utf8'), shown);
  assert.equal(fs.statSync(second.caFile.replace('-cert', '-key')).mode & 0o077, 0);
  assert.equal(await post(second, '{}'), 204);
  await second.waitForOutput(/not verified: no secret/);
});

test('listen verifies each signature scheme, and refuses a replaced secret', async (t) => {
  const system = await startSystem(t);
  const { certFile, keyFile } = certificate();
  for (const signature of ['standard', 'ed25519', 'ryh']) {
    const address = `127.0.0.1:${await freePort()}`;
    const { id } = await system.addTarget({ url: `https://${address}/`, policy: { signature } });
    const args = [
      '--json',
      '--target',
      id,
      '--listen',
      address,
      '--tls-cert',
      certFile,
      '--tls-key',
      keyFile,
    ];
    const listener = await startListening(t, args, system.env);
    assert.equal((await system.run(['target', 'test', id])).code, 0);
    await system.json('secret', 'replace', id);
    assert.equal((await system.run(['target', 'test', id])).code, 1);
    await listener.stop();
    const lines = listener.stdout.trim().split('\n').map(JSON.parse);
    assert.deepEqual(lines.map(({ verified, status }) => [verified, status]).flat(), [true, 204, false, 401]);
  }
});
