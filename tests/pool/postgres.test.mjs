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
  startReceiver,
  startSystem,
  statuses,
  times,
  unprivileged,
  waitFor,
} from '../support/index.mjs';
import { leaseMs, waitForWorkers } from './helpers.mjs';

const publishSql = `SELECT depesche.publish('acme', 'tender.published', '{}') AS id`;

/** Publishes in a transaction that stays open, and dates the message's id back by an hour. */
async function publishLongAgo(system) {
  const client = await system.database.connect();
  await client.query('BEGIN');
  const published = (await client.query(publishSql)).rows[0].id.slice('msg_'.length);
  const earlier = ((Date.now() - 3_600_000) * 1000).toString(16) + published.slice(13);
  await client.query('UPDATE depesche.messages SET id = $1 WHERE id = $2', [earlier, published]);
  await client.query('UPDATE depesche.queue SET message_id = $1 WHERE message_id = $2', [earlier, published]);
  return { id: `msg_${earlier}`, commit: () => client.query('COMMIT') };
}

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
    const { system, receiver } = await oneTarget(t, undefined, { policy: { concurrency: 1 } });
    const worker = system.startWorker();
    await waitForWorkers(system, 1);
    const [first, second] = [await publishLongAgo(system), await publishLongAgo(system)];
    // It must come before the next message, and so cannot have waited for the target to be claimed anew.
    const commitAndExpectNext = async ({ id, commit }) => {
      const before = receiver.requests.length;
      await commit();
      const next = await system.publish();
      await system.waitUntilDrained();
      assert.deepEqual(
        receiver.requests.slice(before).map((request) => request.id),
        [id, next],
      );
    };
    const deliverLaterOnes = async () => {
      await system.publishMany(50);
      await system.waitUntilDrained();
    };

    for (let round = 1; round <= 5; round++) {
      await deliverLaterOnes();
      await sleep(leaseMs / 5);
    }
    await commitAndExpectNext(first);

    // The same for a worker that starts while the transaction is open.
    await worker.stop();
    system.startWorker();
    await deliverLaterOnes();
    await commitAndExpectNext(second);
    assert.equal(receiver.requests.length, 304);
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
    const doctor = await run(binary, ['doctor', '--database-url', latin.url]);
    assert.match(doctor.stdout, /FAILED +database +its encoding is LATIN1/);
    assert.doesNotMatch(doctor.stdout, /Fix: run `depesche migrate`/);
  });

  test('an SQL_ASCII database holds every body and response, and doctor says what it does differently', async (t) => {
    const cluster = await startCluster(t, { settings: { fsync: 'on' } });
    await cluster.query(`CREATE DATABASE ascii ENCODING 'SQL_ASCII' TEMPLATE template0`);
    const system = await startSystem(t, { cluster, migrate: false });
    system.database = new Database(t, new URL('ascii', cluster.url).href);
    system.env.DEPESCHE_DATABASE_URL = system.database.url;
    await system.json('migrate');
    const receiver = await startReceiver(t, inTurn({ status: 500, body: 'zu spät' }, 204));
    await system.addTarget({ url: receiver.url(), policy: { retry_delays: '10ms' } });
    system.startWorker();

    const body = '["Straße 🚧", "\\u00fc\\ud83d\\udea7"]';
    const { attempts } = await system.waitForState(await system.publish({ body }), 'delivered');
    assert.equal(attempts[0].response, 'zu spät');
    assert.equal(String(receiver.requests[1].body), body);
    assert.match((await system.run(['doctor'])).stdout, /warning +database .*SQL_ASCII.*counts bytes/);
    const renamed = await system.run(['tenant', 'update', 'acme', '--name', 'ü'.repeat(101)]);
    assert.match(renamed.stderr, /at most 200/);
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
    await command.freeze();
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
