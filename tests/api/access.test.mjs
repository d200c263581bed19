import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startReceiver, startSystem } from '../support/index.mjs';
import { addCustomer, startSite, storedRows } from '../support/site.mjs';
import { exampleFor, operationsOf } from './examples.mjs';

// What an owner can do in the portal. Every other operation is the operator's alone.
const ownersOperations = `listMessages showMessage replayTarget replayTenant listTargets addTarget showTarget
  updateTarget removeTarget pauseTarget resumeTarget testTarget listTargetDays showSecret renewSecret
  replaceSecret`.split(/\s+/);

test('access to the API', async (t) => {
  const system = await startSystem(t);
  const receiver = await startReceiver(t);
  const site = await startSite(system, { args: ['--no-worker'] });
  const acme = await addCustomer(site, receiver, 'acme');
  const rival = await addCustomer(site, receiver, 'rival');
  const makeKey = async (name, tenant) => (await site.ok('POST', '/v1/api-keys', { name, tenant })).key;
  const keys = { acme: await makeKey('spare', 'acme'), rival: await makeKey('rival', 'rival') };
  const operations = operationsOf(await site.ok('GET', '/openapi.json'));
  const forOwners = operations.filter(({ operationId }) => ownersOperations.includes(operationId));
  const withId = operations.filter(({ path }) => /{tenant}.*{(target|message)}/.test(path));

  async function assertRefused(refused, credentials, customer, statuses) {
    assert.ok(refused.length > 0);
    const before = await storedRows(system.database);
    for (const operation of refused) {
      const { path, body } = exampleFor(operation, customer, receiver);
      const answer = await site.call(operation.method, path, { ...credentials, body });
      assert.ok(statuses.includes(answer.status), `${operation.operationId} answered ${answer.status}`);
      assert.doesNotMatch(JSON.stringify(answer.body), /url-token|whsec_|for acme/);
    }
    assert.equal(await storedRows(system.database), before);
    assert.equal(receiver.requests.length, 0);
  }

  await t.test('no route is open without a key, or with a wrong or revoked one', async () => {
    const revoked = await makeKey('revoked');
    assert.equal(
      (await site.call('POST', '/v1/tenants/acme/messages?type=a', { key: revoked, body: {} })).status,
      202,
    );
    await system.json('api-key', 'revoke', 'revoked');
    for (const key of [null, `${site.key}0`, revoked]) await assertRefused(operations, { key }, acme, [401]);
  });

  await t.test('a portal session or link opens no route', async () => {
    const { cookie } = await site.signIn('acme', 'owner');
    const token = new URL(await site.link('acme', 'owner')).searchParams.get('token');
    for (const key of [null, cookie.split('=')[1], token]) {
      await assertRefused(operations, { key, headers: { cookie } }, acme, [401]);
    }
  });

  await t.test("another tenant's key gets nothing on any route", () =>
    assertRefused(operations, { key: keys.rival }, acme, [403, 404]),
  );

  await t.test("an id is not found under another tenant's path, with any key", async () => {
    await assertRefused(withId, { key: keys.rival }, { ...acme, tenant: 'rival' }, [403, 404]);
    await assertRefused(withId, { key: site.key }, { ...acme, tenant: 'rival' }, [404]);
  });

  await t.test("filters and bodies do not reach another tenant's data", async () => {
    const asRival = (method, path, body) =>
      site.call(method, `/v1/tenants/rival${path}`, { key: keys.rival, body });
    const before = await storedRows(system.database);
    assert.equal((await asRival('POST', '/replay', { message: acme.message })).status, 404);
    assert.equal(
      (await asRival('POST', `/targets/${rival.target}/replay`, { message: acme.message })).status,
      404,
    );
    assert.equal((await asRival('GET', '/messages?tenant=acme')).status, 400);
    assert.equal((await asRival('GET', `/messages?target=${acme.target}`)).status, 404);
    assert.deepEqual(
      (await asRival('GET', '/messages')).body.data.map(({ id }) => id),
      [rival.message],
    );
    assert.deepEqual(
      (await asRival('GET', '/targets')).body.data.map(({ id }) => id),
      [rival.target],
    );
    assert.equal(await storedRows(system.database), before);
  });

  await t.test("a tenant's key cannot publish, make links or do anything else of the operator's", () =>
    assertRefused(
      operations.filter((operation) => !forOwners.includes(operation)),
      { key: keys.acme },
      acme,
      [403],
    ),
  );

  await t.test("a tenant's key cannot choose a policy", async () => {
    const request = { key: keys.acme, body: { url: receiver.url(), policy: 'ryh' } };
    assert.equal((await site.call('POST', '/v1/tenants/acme/targets', request)).status, 403);
    assert.equal((await site.call('PATCH', `/v1/tenants/acme/targets/${acme.target}`, request)).status, 403);
  });

  await t.test('keys and tokens are stored only as hashes, and are in no list or log', async () => {
    const { cookie } = await site.signIn('acme', 'owner');
    const seen =
      (await storedRows(system.database)) +
      JSON.stringify(await site.ok('GET', '/v1/api-keys')) +
      site.program.output;
    for (const secret of [site.key, keys.acme, cookie.split('=')[1]]) {
      assert.ok(!seen.includes(secret.slice(-24)) && !seen.includes(Buffer.from(secret).toString('hex')));
    }
  });

  await t.test(
    "Y6: the audit log names the key, and the user whom the operator's backend acts for",
    async () => {
      const actorOf = async (key) => {
        await site.call('GET', `/v1/tenants/acme/targets/${acme.target}/secret`, {
          key,
          headers: { 'depesche-actor': 'jo' },
        });
        return (await site.ok('GET', '/v1/audit?limit=1')).data[0].actor;
      };
      assert.equal(await actorOf(site.key), 'jo (api-key:backend)');
      assert.equal(await actorOf(keys.acme), 'api-key:spare');
      const { data } = await site.ok('GET', '/v1/audit?subject=revoked');
      assert.deepEqual(
        data.map(({ action }) => action),
        ['api_key.revoke', 'api_key.create'],
      );
    },
  );

  await t.test("a tenant's key can do what its owner can, as the document says", async () => {
    assert.deepEqual(
      operations.filter(({ security }) => security.some((way) => way.tenantKey)),
      forOwners,
    );
    assert.equal(forOwners.length, ownersOperations.length);
    for (const operation of forOwners) {
      const { path, body } = exampleFor(operation, acme, receiver);
      const answer = await site.call(operation.method, path, { key: keys.acme, body });
      assert.ok(answer.status < 300, `${operation.operationId}: ${JSON.stringify(answer.body)}`);
    }
  });

  await t.test('the key of a removed tenant does not work for a new one of the same id', async () => {
    await site.ok('DELETE', '/v1/tenants/rival');
    await addCustomer(site, receiver, 'rival');
    assert.equal((await site.call('GET', '/v1/tenants/rival/targets', { key: keys.rival })).status, 401);
  });
});
