import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startSystem, times } from '../support/index.mjs';
import { startSite } from '../support/site.mjs';

test("an owner's limits and refusals", async (t) => {
  const system = await startSystem(t);
  const site = await startSite(system, { args: ['--no-worker'] });
  await site.ok('POST', '/v1/tenants', { id: 'acme', owner_email: 'owner@acme.example', language: 'de' });
  const { cookie, csrf } = await site.signIn('acme', 'owner');
  const url = 'https://127.0.0.1/hook';
  const targets = '/v1/tenants/acme/targets';
  const { id } = await site.ok('POST', targets, { url, policy: 'ryh' });

  async function refusal(path, form) {
    const { text } = await site.visit('POST', `/portal/acme/targets${path}`, {
      cookie,
      form: { csrf, ...form },
    });
    return text.match(/role="alert">(.*?)<\/div>/s)[1];
  }

  await t.test('common refusals are all German, and a rare one keeps its cause', async () => {
    await site.ok('POST', `${targets}/${id}/secret/renew`, {});
    for (const [path, form, advice] of [
      ['/new', { url: 'ftp://127.0.0.1' }, /muss mit https:/],
      ['/new', { url: 'https://127.0.0.1:0' }, /Hostname und Port/],
      ['/new', { url: 'https://jo:pw@127.0.0.1' }, /keine Zugangsdaten/],
      ['/new', { url, events: 'a*b' }, /Ereignistypen/],
      ['/new', { url, headers: 'no colon' }, /Name: Wert/],
      ['/new', { url, headers: 'webhook-id: 1' }, /nicht ersetzen/],
      ['/new', { url, secret: 'short' }, /16 Bytes/],
      ['/new', { url, rate_limit: '-1' }, /ganze Zahl/],
      [`/${id}/secret/renew`, {}, /Übergangszeit/],
    ]) {
      const banner = await refusal(path, form);
      assert.match(banner, advice);
      assert.doesNotMatch(banner, /lang="en"/);
    }
    assert.match(await refusal('/new', { url, description: 'x'.repeat(501) }), /lang="en">a description/);
  });

  await t.test('a blocked address is refused in German', async () => {
    const strict = system.start(['serve', '--listen', '127.0.0.1:0', '--no-worker'], {
      env: { DEPESCHE_ALLOW_NETWORK: '::1/128' },
    });
    const [origin] = await strict.waitForOutput(/http:\/\/127\.0\.0\.1:\d+/);
    const { text } = await site.visit('POST', `${origin}/portal/acme/targets/new`, {
      cookie,
      form: { csrf, url },
    });
    assert.match(text, /Adresse ist nicht öffentlich/);
    assert.doesNotMatch(text, /allow-network/);
  });

  await t.test("a target's page counts dead letters up to 10,000, and resume counts all", async () => {
    const page = async () => (await site.visit('GET', `/portal/acme/targets/${id}`, { cookie })).text;
    await system.database.query(`UPDATE depesche.targets SET state = 'disabled', disabled_cause = 'gone'`);
    await system.publishMany(10_000);
    assert.match(await page(), />10\.000 Nachrichten wurden verpasst/);
    await system.database.query('SELECT depesche.set_aside(id, 5000) FROM depesche.targets');
    await system.publishMany(5);
    assert.match(await page(), /Mehr als 10\.000 Nachrichten/);
    assert.equal((await site.ok('POST', `${targets}/${id}/resume`, {})).dead_letters.count, 10_005);
  });

  await t.test('an owner can add targets up to 100, and the operator more', async () => {
    const { key } = await site.ok('POST', '/v1/api-keys', { name: 'acme', tenant: 'acme' });
    const add = async () => (await site.call('POST', targets, { key, body: { url } })).status;
    const statuses = await Promise.all(times(120, add));
    assert.deepEqual(statuses.sort(), [...times(99, () => 201), ...times(21, () => 409)]);
    assert.match(await refusal('/new', { url }), /Höchstzahl/);
    await site.ok('DELETE', `${targets}/${id}`);
    assert.equal(await add(), 201);
    await site.ok('POST', targets, { url });
  });
});
