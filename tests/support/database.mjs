import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { queryOnce, sharedClusterUrl } from './postgres.mjs';
import { defer } from './scope.mjs';

// A broken connection also fails the query that uses it, which is where a test should see it.
const ignoreErrors = (emitter) => emitter.on('error', () => {});

export class Database {
  #owner;
  #pool;

  constructor(owner, url) {
    this.url = url;
    this.name = new URL(url).pathname.slice(1);
    this.#owner = owner;
    this.#pool = ignoreErrors(new pg.Pool({ connectionString: url, max: 4 })).on('connect', ignoreErrors);
    defer(owner, () => this.#pool.end());
  }

  /** Returns the rows. */
  async query(sql, parameters) {
    return (await this.#pool.query(sql, parameters)).rows;
  }

  /** Returns the first column of the first row. */
  async value(sql, parameters) {
    return (await this.#pool.query({ text: sql, values: parameters, rowMode: 'array' })).rows[0]?.[0];
  }

  /** A `pg.Client` of its own, for transactions. */
  async connect() {
    const client = ignoreErrors(new pg.Client(this.url));
    await client.connect();
    defer(this.#owner, () => client.end());
    return client;
  }
}

/** An empty database, in the shared cluster unless `cluster` is given. */
export async function createDatabase(owner, { cluster } = {}) {
  const clusterUrl = cluster?.url ?? (await sharedClusterUrl());
  const name = `test_${randomBytes(8).toString('hex')}`;
  await queryOnce(clusterUrl, `CREATE DATABASE ${name}`);
  if (!cluster) defer(owner, () => queryOnce(clusterUrl, `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`));
  return new Database(owner, new URL(name, clusterUrl).href);
}
