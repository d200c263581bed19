import assert from 'node:assert/strict';
import { once } from 'node:events';
import https from 'node:https';
import net from 'node:net';
import { test } from 'node:test';
import { certificate, defer, gate, startReceiver, startSystem } from '../support/index.mjs';
import { addCustomer, startSite } from '../support/site.mjs';

test('requests to the API', async (t) => {
  const system = await startSystem(t);
  const receiver = await startReceiver(t);
  const site = await startSite(system);
  const acme = await addCustomer(site, receiver, 'acme');
  const targets = '/v1/tenants/acme/targets';
  const links = '/v1/tenants/acme/portal-links';
  const url = receiver.url();

  await t.test('bad input is a problem document that names the cause', async () => {
    const link = { role: 'owner', base_url: site.url };
    for (const [method, path, body, status, cause] of [
      ['GET', '/v1/nothing', undefined, 404, /openapi\.json/],
      ['PUT', targets, {}, 405, /GET, POST/],
      ['GET', `${targets}?limt=5`, undefined, 400, /did you mean "limit"/],
      ['GET', `${targets}?limit=5&limit=6`, undefined, 400, /twice/],
      ['GET', `${targets}?limit=many`, undefined, 400, /"many"/],
      ['GET', `${targets}?limit=5000`, undefined, 400, /1000/],
      ['GET', `${targets}?cursor=%00`, undefined, 400, /NUL/],
      ['GET', '/v1/messages?cursor=nonsense', undefined, 400, /cursor/],
      ['GET', '/v1/messages?since=yesterday', undefined, 400, /"yesterday"/],
      ['GET', '/v1/messages/nonsense', undefined, 404, /nonsense/],
      ['POST', '/v1/tenants/acme/messages', {}, 400, /"type" is missing/],
      ['POST', '/v1/tenants/acme/messages?type=a&envelope=yes', {}, 400, /true or false/],
      ['POST', '/v1/tenants/acme/messages?type=a&environment=moon', {}, 400, /moon/],
      ['POST', targets, {}, 400, /"url" is missing/],
      [
        'POST',
        targets,
        '{"secret": "whsec_',
        400,
        /^the request's body is not valid JSON, from byte \d+ on$/,
      ],
      ['POST', targets, [], 400, /object/],
      ['POST', targets, '['.repeat(100_000), 400, /nested/],
      ['POST', targets, { url: 'x'.repeat(300_000) }, 413, /bytes/],
      ['POST', targets, { url, event: [] }, 400, /did you mean "events"/],
      ['POST', targets, { url, events: [1] }, 400, /"events.0" must be of type string/],
      ['POST', targets, { url, rate_limit: 2 ** 32 + 1 }, 400, /rate_limit/],
      ['POST', targets, `{"url": "${url}", "rate_limit": 1e400}`, 400, /too large/],
      ['POST', targets, { url, description: 'a\0b' }, 400, /NUL/],
      ['POST', targets, { url: 'http://example.org' }, 400, /https/],
      ['POST', `${targets}/${acme.target}/pause`, { replay: true }, 400, /takes none/],
      ['POST', '/v1/tenants', { id: 'acme', owner_email: 'a@b.example' }, 409, /acme/],
      ['POST', '/v1/api-keys', { name: 'backend' }, 409, /backend/],
      ['POST', '/v1/api-keys', { name: 'a/b' }, 400, /letters/],
      ['POST', '/v1/api-keys', { name: 'a', tenant: '' }, 404, /tenant/],
      ['POST', '/v1/api-keys', { name: 'a', tenant: null }, 400, /tenant/],
      ['DELETE', '/v1/api-keys/unknown', undefined, 404, /unknown/],
      ['POST', links, { ...link, role: 'admin' }, 400, /owner/],
      ['POST', links, { ...link, valid_for: '25h' }, 400, /1d|24h/],
      ['POST', links, { ...link, base_url: 'webhooks.example' }, 400, /https:\/\//],
      ['POST', links, { ...link, base_url: 'https://webhooks.example/path' }, 400, /no path/],
    ]) {
      const answer = await site.call(method, path, { body });
      assert.deepEqual(
        [answer.status, answer.body.status],
        [status, status],
        `${path}: ${answer.body.detail}`,
      );
      assert.match(answer.body.detail, cause);
    }
    assert.equal((await site.ok('GET', targets)).data.length, 1);
  });

  await t.test('cursors lead through a list, with each item once', async () => {
    await system.publishMany(6);
    for (const name of 'abcde') await site.ok('POST', '/v1/api-keys', { name });
    for (const list of ['/v1/tenants/acme/messages', '/v1/api-keys', '/v1/audit']) {
      const items = [];
      for (let cursor = ''; cursor !== null;) {
        const page = await site.ok('GET', `${list}?${new URLSearchParams({ limit: 2, cursor })}`);
        assert.ok(page.data.length <= 2);
        items.push(...page.data);
        cursor = page.next_cursor;
      }
      const names = (data) => data.map((item) => item.id ?? item.name);
      assert.ok(items.length > 5);
      assert.deepEqual(names(items), names((await site.ok('GET', list)).data));
    }
  });

  await t.test('unfinished requests hold up neither other requests nor deliveries', async (subtest) => {
    for (let i = 0; i < 50; i++) {
      const socket = net.connect(new URL(site.url).port, '127.0.0.1').on('error', () => {});
      defer(subtest, () => socket.destroy());
      await once(socket, 'connect');
      socket.write('POST /v1/tenants/acme/messages?type=a HTTP/1.1\r\nContent-Length: 9\r\n\r\n{');
    }
    const { id } = await site.ok('POST', '/v1/tenants/acme/messages?type=a', {});
    await system.waitForState(id, 'delivered', { timeoutMs: 25_000 });
  });

  await t.test("one tenant's hanging test messages cannot occupy the server", async () => {
    const release = gate();
    const slow = await startReceiver(t, () => release);
    const { key } = await site.ok('POST', '/v1/api-keys', { name: 'acme', tenant: 'acme' });
    const sendTest = async (path) => {
      const { id } = await site.ok('POST', targets, { url: slow.url(path) });
      return site.call('POST', `${targets}/${id}/test`, { key });
    };
    const hanging = [sendTest('/1'), sendTest('/2')];
    await slow.waitForRequests(2);
    assert.equal((await sendTest('/3')).status, 429);
    release.open(204);
    for (const answer of await Promise.all(hanging)) assert.equal(answer.body.delivered, true);
    assert.equal((await sendTest('/4')).status, 200);
  });

  await t.test('W3: SIGTERM ends the server with status 0', async () => {
    assert.equal((await site.program.stop()).code, 0);
  });
});

test('with a certificate the server speaks TLS, and nothing else', async (t) => {
  const { cert, certFile, keyFile } = certificate();
  const site = await startSite(await startSystem(t), {
    args: ['--no-worker', '--tls-cert', certFile, '--tls-key', keyFile],
  });
  await assert.rejects(fetch(`${site.url.replace('https', 'http')}/healthz`));
  const headers = { authorization: `Bearer ${site.key}` };
  const [response] = await once(
    https.get(`${site.url}/v1/tenants`, { ca: cert, headers, agent: false }),
    'response',
  );
  assert.equal(response.resume().statusCode, 200);
});
