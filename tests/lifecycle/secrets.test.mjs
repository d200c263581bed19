import assert from 'node:assert/strict';
import { createPublicKey, randomBytes, verify as verifyBytes } from 'node:crypto';
import { describe, test } from 'node:test';
import { gate, inTurn, oneTarget, sleep, verify, waitFor } from '../support/index.mjs';
import { assertRefused, hasty, nextRequest } from './helpers.mjs';

async function running(t, answer, options) {
  const scenario = await oneTarget(t, answer, options);
  const change = (how, ...flags) => scenario.system.json('secret', how, scenario.target.id, ...flags);
  return { ...scenario, change, worker: scenario.system.startWorker() };
}

function officialLibraryAccepts(secret, request) {
  try {
    verify(secret, request);
    return true;
  } catch {
    return false;
  }
}

function publicKeyAccepts(publicKey, { headers, body }) {
  const x = Buffer.from(publicKey.replace(/^whpk_/, ''), 'base64').toString('base64url');
  const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
  const signed = Buffer.from(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`);
  return headers['webhook-signature']
    .split(' ')
    .map((signature) => signature.split(','))
    .some(
      ([version, value]) => version === 'v1a' && verifyBytes(null, signed, key, Buffer.from(value, 'base64')),
    );
}

const acceptedWith = (secrets, request, accepts = officialLibraryAccepts) =>
  secrets.map((secret) => accepts(secret, request));

describe('secrets', { concurrency: 4 }, () => {
  test('S3, S4: during a renewal the official library accepts either secret, and after a replace only the new', async (t) => {
    const scenario = await running(t);
    const secrets = [scenario.target.secret];
    await nextRequest(scenario);
    secrets.push((await scenario.change('renew')).secret);
    assert.deepEqual(acceptedWith(secrets, await nextRequest(scenario)), [true, true]);
    assert.equal((await scenario.change('show')).secret, secrets[1]);
    secrets.push((await scenario.change('replace')).secret);
    assert.deepEqual(acceptedWith(secrets, await nextRequest(scenario)), [false, false, true]);
  });

  test('row 20, S3: the old signature stops on time, though the worker holds the secrets in memory', async (t) => {
    const scenario = await running(t, undefined, { policy: { secret_overlap: '3s' } });
    await nextRequest(scenario);
    const renewed = await scenario.change('renew');
    const secrets = [scenario.target.secret, renewed.secret];
    const end = Date.parse(renewed.overlap_ends_at);
    do {
      const request = await nextRequest(scenario);
      if (request.at < end - 100) assert.deepEqual(acceptedWith(secrets, request), [true, true]);
      await sleep(50);
    } while (Date.now() < end + 100);
    assert.deepEqual(acceptedWith(secrets, await nextRequest(scenario)), [false, true]);
  });

  test('S3: renewing again leaves each older secret its own time, and at most ten are valid', async (t) => {
    const scenario = await running(t);
    const secrets = [scenario.target.secret, (await scenario.change('renew')).secret];
    const firstExpiry = () =>
      scenario.system.database.value('SELECT expires_at FROM depesche.secrets ORDER BY id LIMIT 1');
    const expiry = await firstExpiry();
    while (secrets.length < 10) secrets.push((await scenario.change('renew')).secret);
    await assertRefused(scenario.system, ['secret', 'renew', scenario.target.id], /10/);
    assert.deepEqual(await firstExpiry(), expiry);
    assert.deepEqual(acceptedWith(secrets, await nextRequest(scenario)), Array(10).fill(true));
  });

  test('S4: the retry of an older message is signed with the new secret alone', async (t) => {
    const firstAnswer = gate();
    const scenario = await running(t, inTurn(firstAnswer, 204), { policy: hasty });
    await nextRequest(scenario);
    const { secret } = await scenario.change('replace');
    firstAnswer.open(500);
    const [, retry] = await scenario.receiver.waitForRequests(2);
    assert.deepEqual(acceptedWith([scenario.target.secret, secret], retry), [false, true]);
  });

  test('S2: a malformed secret is refused and changes nothing', async (t) => {
    const scenario = await running(t);
    await assertRefused(
      scenario.system,
      ['secret', 'replace', scenario.target.id, '--secret', 'whsec_!!'],
      /base64/,
    );
    verify(scenario.target.secret, await nextRequest(scenario));
  });

  test('S5: Ed25519 signatures verify with the public key, through a renewal and a replace', async (t) => {
    const scenario = await running(t, undefined, { policy: { signature: 'ed25519' } });
    const shown = await scenario.change('show');
    assert.equal(shown.secret, undefined);
    const keys = [shown.public_key, (await scenario.change('renew')).public_key];
    assert.deepEqual(acceptedWith(keys, await nextRequest(scenario), publicKeyAccepts), [true, true]);
    keys.push((await scenario.change('replace')).public_key);
    assert.deepEqual(acceptedWith(keys, await nextRequest(scenario), publicKeyAccepts), [false, false, true]);
  });

  test("S7: the operator's key can be changed while a worker keeps sending", async (t) => {
    const scenario = await oneTarget(t, undefined, { args: ['--header', 'Authorization: Bearer token'] });
    const { system, target } = scenario;
    const [oldKey, newKey] = [system.env.DEPESCHE_SECRET_KEY, randomBytes(32).toString('base64')];
    const assertSends = async () => {
      const request = await nextRequest(scenario);
      verify(target.secret, request);
      assert.equal(request.headers.authorization, 'Bearer token');
    };
    system.env.DEPESCHE_SECRET_KEY = `${newKey},${oldKey}`;
    const worker = system.startWorker();
    await assertSends();
    await system.json('rekey');
    await assertSends();
    await worker.stop();

    system.env.DEPESCHE_SECRET_KEY = newKey;
    system.startWorker();
    await assertSends();
    await assertRefused(system, ['secret', 'show', target.id], /wrong secret key/, {
      env: { DEPESCHE_SECRET_KEY: oldKey },
    });
  });

  test('S7: a worker with the wrong key says so, sends nothing and uses up no attempt', async (t) => {
    const { system, receiver } = await oneTarget(t);
    const id = await system.publish();
    const worker = system.startWorker({ env: { DEPESCHE_SECRET_KEY: randomBytes(32).toString('base64') } });
    await worker.waitForOutput(/wrong secret key/);
    await worker.stop();
    assert.deepEqual(receiver.requests, []);
    assert.deepEqual((await system.delivery(id)).attempts, []);
  });

  test('S7: a secret is not in the database, a log or a list, and opens for no other target', async (t) => {
    const scenario = await running(t);
    const { system, receiver, target, worker } = scenario;
    await nextRequest(scenario);
    const other = await system.addTarget({ tenant: 'other', url: receiver.url('/other') });
    const stored = await system.database.value(`SELECT string_agg(sealed, '') FROM depesche.secrets`);
    const lists = [
      await system.json('target', 'list'),
      await system.json('target', 'show', target.id),
      await system.json('audit'),
    ];
    const text = target.secret.replace('whsec_', '');
    assert.ok(!stored.includes(text) && !stored.includes(Buffer.from(text, 'base64')));
    assert.ok(!`${JSON.stringify(lists)}${worker.output}`.includes(text));

    await system.database.query(
      'UPDATE depesche.secrets SET sealed = (SELECT sealed FROM depesche.secrets ORDER BY id LIMIT 1)',
    );
    await assertRefused(system, ['secret', 'show', other.id], /another target/);
    await system.publish({ tenant: 'other' });
    await waitFor('the complaint', () => worker.output.includes(other.id));
    await nextRequest(scenario);
    assert.deepEqual(receiver.to('/other'), []);
  });
});
