// A week of history for Depesche, written straight into its tables: delivering it would take ten minutes.
// Target 100 got every tenth message, and targets 0 to 99 the rest. One in ten waits for a retry, and one in
// a hundred was discarded.
import { smallBody } from '../lab/body.mjs';
/** @import { Database } from '../lab/database.mjs' */

const [segments, segmentHours] = [8, 20];
const tables = ['messages', 'attempts', 'dead_letters'];

/** @type {(database: Database, segment: number, count: number, now: number) => Promise<void>} */
async function writeSegment(database, segment, count, now) {
  const length = segmentHours * 3600e6;
  const start = now - (segments + 1 - segment) * length;
  const history = `(
    SELECT n, at, (to_hex(at) || lpad(to_hex(n), 19, '0'))::uuid AS id, target_ids[number] AS target, tenant_ids[number] AS tenant
    FROM (SELECT array_agg(t.id ORDER BY number) AS target_ids, array_agg(tenant_id ORDER BY number) AS tenant_ids
          FROM (SELECT t.*, substr(n.public_id, 2)::int AS number
                FROM depesche.targets t JOIN depesche.tenants n ON n.id = tenant_id) t) known,
         (SELECT n, ${start} + n * ${Math.floor(length / count)}::bigint AS at,
                 CASE WHEN n % 10 = 0 THEN 101 ELSE n / 10 % 100 + 1 END AS number
          FROM generate_series(0, ${count - 1}) n) numbered) history`;
  // Attaching a filled table builds its indexes in one go.
  await database.query(`
    SET maintenance_work_mem = '256MB';
    ${tables.map((table) => `CREATE TABLE depesche.${table}_${segment} (LIKE depesche.${table} INCLUDING ALL EXCLUDING INDEXES);`).join('')}
    INSERT INTO depesche.messages_${segment} (id, segment, tenant_id, environment, event_type, target_ids, body)
    SELECT id, ${segment}, tenant, 'production', (ARRAY['tender.published', 'tender.changed', 'bid.received'])[n % 3 + 1],
           ARRAY[target], '${smallBody}' FROM ${history};
    INSERT INTO depesche.attempts_${segment} (message_id, started_at, segment, target_id, duration_ms, number, status)
    SELECT id, depesche.time_at(at), ${segment}, target, 20, 1, CASE WHEN n % 10 = 1 OR n % 100 = 2 THEN 500 ELSE 204 END
    FROM ${history};
    INSERT INTO depesche.dead_letters_${segment} (message_id, ended_at, segment, target_id, state, cause)
    SELECT id, depesche.time_at(at), ${segment}, target, 'discarded', 'attempts' FROM ${history} WHERE n % 100 = 2;
    INSERT INTO depesche.queue (message_id, position, txid, target_id, segment, body_size, lane, attempts, deadline)
    SELECT id, ${now + length} + n, NULL, target, ${segment}, ${smallBody.length}, 3, 1, now() + '48 hours'
    FROM ${history} WHERE n % 10 = 1;
    INSERT INTO depesche.segments (id, opened_at, closed_at)
    VALUES (${segment}, depesche.time_at(${start}), depesche.time_at(${start + length}))`);
  for (const table of tables) {
    await database.query(
      `ALTER TABLE depesche.${table} ATTACH PARTITION depesche.${table}_${segment} FOR VALUES IN (${segment})`,
    );
  }
}

/** Needs a new database with 101 targets. @type {(database: Database, messages: number) => Promise<void>} */
export async function writeHistory(database, messages) {
  await database.query(`
    ${tables
      .map(
        (table) => `
      DROP TABLE depesche.${table}_1;
      CREATE TABLE depesche.${table}_${segments + 1} PARTITION OF depesche.${table} FOR VALUES IN (${segments + 1});`,
      )
      .join('')}
    UPDATE depesche.segments SET id = setval('depesche.current_segment', ${segments + 1})`);
  const now = Date.now() * 1000;
  const waiting = Array.from({ length: segments }, (_, n) => n + 1).values();
  const writeWaiting = async () => {
    for (const segment of waiting) await writeSegment(database, segment, Math.ceil(messages / segments), now);
  };
  await Promise.all([writeWaiting(), writeWaiting()]);
}
