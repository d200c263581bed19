// Backends that publish at a steady rate, sometimes roll back, and live through database crashes.
import pg from 'pg';
import { sleep, times, waitFor } from '../../support/index.mjs';
import { tenants } from './receivers.mjs';

const publishSql = `SELECT depesche.publish($1, 'tender.published', format('{"n": %s}', n)) AS id
                    FROM generate_series($2::int, $3::int) n`;

/** Fills in the transaction's `ids` and `committed`. */
async function run(pool, database, transaction, { rollBack, holdMs }) {
  const { tenant, first, count } = transaction;
  let client;
  let commitSent = false;
  try {
    client = await pool.connect();
    await client.query('BEGIN');
    transaction.ids = (await client.query(publishSql, [tenant, first, first + count - 1])).rows.map(
      ({ id }) => id,
    );
    if (holdMs > 0) await sleep(holdMs);
    commitSent = !rollBack;
    await client.query(rollBack ? 'ROLLBACK' : 'COMMIT');
    transaction.committed = !rollBack;
    client.release();
  } catch {
    client?.release(true);
    await waitFor('the database to come back', () => database.value('SELECT true').catch(() => false));
    // A commit may have taken effect although its answer was lost.
    const stored = 'SELECT EXISTS (SELECT FROM depesche.messages WHERE id = substr($1, 5)::uuid)';
    transaction.committed = commitSent && (await database.value(stored, [transaction.ids[0]]));
  }
}

/** Publishes the messages 0 and onwards over `durationMs`. Returns `{ tenant, first, count, ids, committed }` each. */
export async function publishAll(database, { roll, messages, durationMs }) {
  const ignoreErrors = (emitter) => emitter.on('error', () => {});
  const pool = ignoreErrors(new pg.Pool({ connectionString: database.url })).on('connect', ignoreErrors);
  const transactions = [];
  const started = performance.now();
  let next = 0;
  const publisher = async () => {
    while (next < messages) {
      const first = next;
      const count = Math.min(messages - first, 1 + Math.floor(roll('size', first) * 20));
      const transaction = {
        tenant: tenants[Math.floor(roll('tenant', first) * tenants.length)],
        first,
        count,
      };
      transactions.push(transaction);
      next += count;
      await sleep(Math.max(0, started + (first / messages) * durationMs - performance.now()));
      // Holding some open makes transactions commit out of order.
      const holdMs = roll('hold', first) < 0.02 ? 300 : 0;
      await run(pool, database, transaction, { rollBack: roll('rollback', first) < 0.1, holdMs });
    }
  };
  await Promise.all(times(6, publisher));
  await pool.end();
  return transactions;
}
