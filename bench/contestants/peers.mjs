// How each peer's queue is installed and filled. Their workers are in peer-worker.mjs.
import { fileURLToPath } from 'node:url';
import { Logger, runMigrations } from 'graphile-worker';
import PgBoss from 'pg-boss';
/** @import { Contestant } from '../types.js' */

const workerProgram = fileURLToPath(new URL('peer-worker.mjs', import.meta.url));

/** @type {(url: string, body: string) => string} */
const job = (url, body) => `json_build_object('url', ${url}, 'body', (${body})::text)`;

/**
 * @param {string} name
 * @param {object} queue
 * @param {(connectionString: string) => Promise<void>} queue.install
 * @param {(payload: string) => string} queue.addOne
 * @param {(payload: string, rows: string) => string} queue.addMany
 * @returns {Contestant}
 */
function peer(name, { install, addOne, addMany }) {
  /** @type {Contestant['fill']} */
  const fill = async (database, urls, messages, body) => {
    const payload = job(`($1::text[])[n % ${urls.length} + 1]`, '$2');
    // One call's array must stay under PostgreSQL's limit of 1 GB.
    const atOnce = Math.floor(256e6 / body.length);
    for (let first = 1; first <= messages; first += atOnce) {
      const rows = `generate_series(${first}, ${Math.min(first + atOnce - 1, messages)}) n`;
      await database.query(addMany(payload, rows), [urls, body]);
    }
  };
  return {
    name,
    install: (_lab, database) => install(database.url),
    fill,
    fanOut: (database, urls, messages, body) => fill(database, urls, messages * urls.length, body),
    publishing: ({ url, body }) => addOne(job(url, body)),
    publishingMany: ({ url, body }, count) => addMany(job(url, body), `generate_series(1, ${count})`),
    startWorker: (lab, database) =>
      lab.start(process.execPath, [workerProgram, name, database.url, lab.caFile]),
  };
}

export const graphileWorker = peer('graphile-worker', {
  install: (connectionString) => runMigrations({ connectionString, logger: new Logger(() => () => {}) }),
  addOne: (payload) => `SELECT id FROM graphile_worker.add_job('deliver', ${payload})`,
  addMany: (payload, rows) => `SELECT count(*) FROM graphile_worker.add_jobs(ARRAY(
    SELECT ('deliver', ${payload}, NULL, NULL, NULL, NULL, NULL, NULL)::graphile_worker.job_spec FROM ${rows}))`,
});

export const pgBoss = peer('pg-boss', {
  async install(connectionString) {
    const boss = await new PgBoss({ connectionString }).start();
    await boss.createQueue('deliver');
    await boss.stop({ graceful: false });
  },
  addOne: (payload) => `INSERT INTO pgboss.job (name, data) VALUES ('deliver', ${payload})`,
  addMany: (payload, rows) => `INSERT INTO pgboss.job (name, data) SELECT 'deliver', ${payload} FROM ${rows}`,
});
