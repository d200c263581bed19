import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import {
  binary,
  Database,
  freePort,
  inTurn,
  oneTarget,
  run,
  sleep,
  start,
  startCluster,
  startSystem,
  statuses,
  times,
  unprivileged,
  waitFor,
} from '../support/index.mjs';
import { leaseMs } from './helpers.mjs';

const publishSql = `SELECT depesche.publish('acme', 'tender.published', '{}') AS id`;

/** Waits until a statement with this word in it waits for a lock. */
const waitUntilBlocked = (database, word) =>
  waitFor(`a blocked statement on ${word}`, () =>
    database.value(
      `SELECT true FROM pg_stat_activity
       WHERE datname = current_database() AND wait_event_type = 'Lock' AND strpos(query, $1) > 0`,
      [word],
    ),
  );

/** Returns the URL of the database behind PgBouncer in transaction mode. */
async function startPgBouncer(t, database) {
  const [account, url, port] = [unprivileged(), new URL(database.url), await freePort()];
  const settings = `
[databases]
* = host=127.0.0.1 port=${url.port} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
`;
  fs.writeFileSync(path.join(account.cwd, 'pgbouncer.ini'), settings);
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  await start(t, 'pgbouncer', ['pgbouncer.ini'], { ...account, env }).waitForOutput(/process up/);
  url.port = port;
  return url.href;
}

describe('living with PostgreSQL', { concurrency: true }, () => {
  test('row 27: a message published early and committed after many later ones is delivered', async (t) => {
    const { system, receiver } = await oneTarget(t);
    system.startWorker();
    const slow = await system.database.connect();
    await slow.query('BEGIN');
    const [{ id }] = (await slow.query(publishSql)).rows;
    for (let round = 1; round <= 6; round++) {
      await system.publishMany(50);
      await receiver.waitForRequests(round * 50);
      await sleep(leaseMs / 5);
    }
    assert.ok(receiver.requests.every((request) => request.id !== id));
    await slow.query('COMMIT');
    await system.waitForState(id, 'delivered');
    assert.equal(receiver.requests.length, 301);
  });

  test('P5, P7: a rollback frees its idempotency key for a waiting duplicate, and takes its tenant along', async (t) => {
    const { system } = await oneTarget(t);
    const keyed = `SELECT depesche.publish('acme', 'a.b', '{}', idempotency_key => 'k')`;
    const first = await system.database.connect();
    await first.query(`BEGIN; SELECT depesche.ensure_tenant('globex', 'owner@globex.example'); ${keyed}`);
    const duplicate = system.database.value(keyed);
    await waitUntilBlocked(system.database, 'idempotency_key');
    await first.query('ROLLBACK');
    assert.equal((await system.delivery(await duplicate)).state, 'pending');
    await assert.rejects(system.publish({ tenant: 'globex' }), /unknown tenant/);
  });

  test('row 31: of five processes that migrate at once, one does it and all succeed', async (t) => {
    const system = await startSystem(t, { migrate: false });
    const results = await Promise.all(times(5, () => system.run(['migrate'])));
    assert.deepEqual(
      results.map(({ code, stderr }) => [code, stderr]),
      Array(5).fill([0, '']),
    );
    assert.equal(
      await system.database.value('SELECT count(DISTINCT applied_at)::int FROM depesche.migrations'),
      1,
    );
  });

  test('row 31: a binary older than the schema refuses clearly, and one that is running stops', async (t) => {
    const { system } = await oneTarget(t);
    const running = system.startWorker();
    await system.waitForState(await system.publish(), 'delivered');
    await system.database.query(
      'INSERT INTO depesche.migrations SELECT max(version) + 1 FROM depesche.migrations',
    );
    for (const command of ['worker', 'migrate', 'status']) {
      const { code, stderr } = await system.run([command], { timeout: 30_000 });
      assert.equal(code, 1, command);
      assert.match(stderr, /newer.*upgrade/);
    }
    await running.waitForOutput(/newer.*upgrade/);
    assert.equal((await running.exited).code, 1);
  });

  test('migrate refuses a LATIN1 database, which could not log every response', async (t) => {
    const cluster = await startCluster(t);
    await cluster.query(`CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0`);
    const latin = new Database(t, new URL('latin', cluster.url).href);
    const { code, stderr } = await run(binary, ['migrate', '--database-url', latin.url]);
    assert.equal(code, 1);
    assert.match(stderr, /LATIN1.*UTF8/);
    assert.equal(await latin.value(`SELECT to_regnamespace('depesche')`), null);
  });

  test("a command that freezes inside its transaction does not hold up a worker's recording for good", async (t) => {
    const { system, target } = await oneTarget(t, inTurn(204, 502), { policy: { retry_delays: '1h' } });
    system.startWorker();
    await system.waitForState(await system.publish(), 'delivered');

    // The command has locked the target by the time it waits to write its audit entry.
    const obstacle = await system.database.connect();
    await obstacle.query('BEGIN; LOCK TABLE depesche.audit_log');
    const command = system.start(['target', 'pause', target.id]);
    await waitUntilBlocked(system.database, 'audit_log');
    command.signal('SIGSTOP');
    await obstacle.query('COMMIT');

    // A 502 throttles the target, so recording it needs the target's row.
    assert.deepEqual(statuses(await system.waitForAttempts(await system.publish(), 1)), [502]);
    command.signal('SIGCONT');
    assert.equal((await command.exited).code, 1);
    const { state, throttled } = await system.json('target', 'show', target.id);
    assert.deepEqual({ state, throttled }, { state: 'active', throttled: true });
  });

  test('row 33: through PgBouncer publishing works, and a worker works or says what it needs', async (t) => {
    const { system, receiver } = await oneTarget(t);
    const url = await startPgBouncer(t, system.database);
    const env = { DEPESCHE_DATABASE_URL: url };
    const pooled = new Database(t, url);
    await Promise.all(times(20, () => pooled.query(publishSql)));
    for (let n = 0; n < 5; n++) {
      const { code, stderr } = await system.run(['publish', '--tenant', 'acme', '--type', 'a.b', '{}'], {
        env,
      });
      assert.equal(code, 0, stderr);
    }

    const worker = system.startWorker({ env });
    await waitFor('deliveries or a refusal', () => worker.exit ?? receiver.requests.length === 25);
    if (worker.exit) {
      assert.deepEqual([worker.exit.code, receiver.requests.length], [1, 0]);
      assert.match(worker.stderr, /session/);
      system.startWorker();
    }
    await system.publish();
    await system.waitUntilDrained();
    assert.equal(receiver.requests.length, 26);
  });

  // NOTIFY takes a lock for the whole cluster until the commit is on disk.
  test('row 34: with no worker asleep, publishing notifies nobody', async (t) => {
    const { system, receiver } = await oneTarget(t);
    const listener = await system.database.connect();
    let notifications = 0;
    await listener.on('notification', () => notifications++).query('LISTEN depesche');
    const clients = await Promise.all(times(16, () => system.database.connect()));
    const publishEach = async (count) => {
      await Promise.all(
        clients.map(async (client) => {
          for (let n = 0; n < count; n++) await client.query(publishSql);
        }),
      );
      await listener.query('SELECT');
    };

    await publishEach(10);
    assert.equal(notifications, 0);
    system.startWorker();
    await receiver.waitForRequests(160);
    await waitFor(
      'an idle worker to ask for wake-ups',
      async () => {
        await system.publish();
        return notifications > 0;
      },
      { intervalMs: 500 },
    );
    await publishEach(250);
    assert.ok(notifications < 2000, `${notifications} of 4000 commits notified`);
  });
});
