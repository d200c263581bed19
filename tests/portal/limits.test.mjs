import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startSystem, times } from '../support/index.mjs';
import { startSite } from '../support/site.mjs';

test("an owner's limits", async (t) => {
  const system = await startSystem(t);
  const site = await startSite(system, { args: ['--no-worker'] });
  await site.ok('POST', '/v1/tenants', { id: 'acme', owner_email: 'owner@acme.example', language: 'de' });
  const { cookie } = await site.signIn('acme', 'owner');
  const url = 'https://127.0.0.1/hook';
  const targets = '/v1/tenants/acme/targets';
  const { id } = await site.ok('POST', targets, { url, policy: 'ryh' });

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
    await site.ok('DELETE', `${targets}/${id}`);
    assert.equal(await add(), 201);
    await site.ok('POST', targets, { url });
  });
});
