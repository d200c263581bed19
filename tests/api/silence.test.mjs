import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { startRelay } from '../pool/helpers.mjs';
import { fakesTime, fastClock, sleep, startSystem, waitFor } from '../support/index.mjs';
import { startSite } from '../support/site.mjs';

async function siteBehindRelay(t) {
  const system = await startSystem(t);
  await system.ensureTenant('acme');
  const relay = await startRelay(t, system.database.url);
  Object.assign(system.env, relay.env);
  return { system, relay, site: await startSite(system, { args: ['--no-worker'] }) };
}

const publish = (site, headers) =>
  site.call('POST', '/v1/tenants/acme/messages?type=a', { body: {}, headers });

describe('a database that says nothing', { concurrency: true, timeout: 90_000 }, () => {
  test('is a 503 while it is frozen, and the server carries on afterwards', async (t) => {
    const { relay, site } = await siteBehindRelay(t);
    const { cookie } = await site.signIn('acme', 'owner');
    const statuses = async () => {
      const calls = [
        publish(site),
        site.call('GET', '/v1/tenants'),
        site.visit('GET', '/portal/acme/targets', { cookie }),
      ];
      return (await Promise.all(calls)).map(({ status }) => status);
    };
    assert.deepEqual(await statuses(), [202, 200, 200]);
    relay.silence();
    assert.deepEqual(await statuses(), [503, 503, 503]);
    relay.restore();
    assert.deepEqual(await statuses(), [202, 200, 200]);
  });

  test('is a 503 when only the open connection is dead', async (t) => {
    const { relay, site } = await siteBehindRelay(t);
    assert.equal((await publish(site)).status, 202);
    relay.silence();
    relay.restore();
    assert.equal((await publish(site)).status, 503);
    assert.equal((await publish(site)).status, 202);
  });

  test('is waited for while it works on the statement', async (t) => {
    const { system, site } = await siteBehindRelay(t);
    const first = await system.database.connect();
    await first.query('BEGIN');
    const { rows } = await first.query(
      `SELECT depesche.publish('acme', 'a', '{}', idempotency_key => 'k') AS id`,
    );
    const duplicate = publish(site, { 'idempotency-key': 'k' });
    await sleep(12_000);
    await first.query('COMMIT');
    assert.deepEqual((await duplicate).body, rows[0]);
  });

  test('is given up by retention, which carries on', async (t) => {
    const { system, relay } = await siteBehindRelay(t);
    const retentionRuns = async () => {
      await system.database.query(`UPDATE depesche.upkeep SET ran_at = 'epoch'`);
      await waitFor('retention to run', () =>
        system.database.value(`SELECT ran_at > 'epoch' FROM depesche.upkeep WHERE job = 'rows'`),
      );
    };
    system.startWorker();
    await retentionRuns();
    // A connection that went silent in its turn would keep that until the server ends it.
    await waitFor('the turn to end', () =>
      system.database.value(`SELECT NOT EXISTS (SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE locktype = 'advisory' AND datname = current_database())`),
    );
    relay.silence();
    relay.restore();
    await retentionRuns();
  });
});

test('S4: a change that no worker confirms is a 504 that says it is saved', fakesTime, async (t) => {
  const system = await startSystem(t);
  const target = await system.addTarget({ url: 'https://127.0.0.1:1/' });
  await system.database.query(`
    INSERT INTO depesche.workers (id, name, expires_at, sends_mail, key_fingerprints)
    VALUES (1, 'cannot write', 'infinity', false, '{}');
    UPDATE depesche.targets SET worker_id = 1`);
  Object.assign(system.env, fastClock(10));
  const site = await startSite(system, { args: ['--no-worker'] });
  const path = `/v1/tenants/acme/targets/${target.id}`;
  const { status, body } = await site.call('POST', `${path}/pause`);
  assert.equal(status, 504);
  assert.match(body.detail, /saved, but a worker has not confirmed/);
  assert.equal(await system.database.value('SELECT state FROM depesche.targets'), 'paused');
});
