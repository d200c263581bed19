// One installation of Depesche, driven as an operator and a backend would: by its commands and by SQL.
import { randomBytes } from 'node:crypto';
import { certificate } from './certificate.mjs';
import { createDatabase } from './database.mjs';
import { binary, outputOf, run, start } from './process.mjs';
import { waitFor } from './wait.mjs';

class System {
  #owner;
  #policies = 0;

  constructor(owner, database, env) {
    this.#owner = owner;
    this.database = database;
    /** The settings of every command; change them here, or for one command with its `env` option. */
    this.env = {
      DEPESCHE_DATABASE_URL: database.url,
      DEPESCHE_SECRET_KEY: randomBytes(32).toString('base64'),
      DEPESCHE_ALLOW_NETWORK: '127.0.0.0/8,::1/128',
      DEPESCHE_CA_FILE: certificate().certFile,
      ...env,
    };
  }

  #withSettings(options) {
    return { ...options, env: { ...this.env, ...options?.env } };
  }

  /** Runs a command that may fail: `{ code, stdout, stderr }`. Options: `env`, `input`. */
  run(args, options) {
    return run(binary, args, this.#withSettings(options));
  }

  /** Runs a command that must succeed, with --json: `await system.json('target', 'show', id)`. */
  async json(...args) {
    return JSON.parse(await outputOf(binary, [...args.map(String), '--json'], this.#withSettings()));
  }

  /** Starts a long-running command: `{ pid, output, exited, signal(), stop(), waitForOutput() }`. */
  start(args, options) {
    return start(this.#owner, binary, args, this.#withSettings(options));
  }

  startWorker({ args = [], ...options } = {}) {
    return this.start(['worker', ...args], options);
  }

  /** Derives a policy, as in `addPolicy({ from: 'ryh', retry_delays: '10ms,10ms' })`, and returns its name. */
  async addPolicy({ from = 'standard', ...keys }) {
    const name = `policy-${++this.#policies}`;
    const assignments = Object.entries(keys).flatMap(([key, value]) => ['--set', `${key}=${value}`]);
    await this.json('policy', 'create', name, '--from', from, ...assignments);
    return name;
  }

  /** Leaves an existing tenant as it is. */
  ensureTenant(tenant) {
    return this.database.query(
      `SELECT depesche.ensure_tenant(id => $1, owner_email => 'owner@' || $1 || '.example', language => 'en')
       WHERE NOT EXISTS (SELECT FROM depesche.tenants WHERE public_id = $1)`,
      [tenant],
    );
  }

  /** Also creates the tenant if it is new. `policy` is a name, or keys for `addPolicy`; `args` are more flags. */
  async addTarget({ url, tenant = 'acme', policy, args = [] }) {
    await this.ensureTenant(tenant);
    const name = typeof policy === 'object' ? await this.addPolicy(policy) : policy;
    return this.json(
      'target',
      'add',
      '--tenant',
      tenant,
      '--url',
      url,
      ...(name ? ['--policy', name] : []),
      ...args,
    );
  }

  /** Publishes by SQL and returns the id. */
  publish({ tenant = 'acme', type = 'tender.published', body = '{"id": 1}' } = {}) {
    return this.database.value('SELECT depesche.publish($1, $2, $3)', [tenant, type, body]);
  }

  /** Publishes `{"n": first}` and onwards in one transaction, and returns the ids in that order. */
  async publishMany(count, { tenant = 'acme', type = 'tender.published', first = 0 } = {}) {
    const rows = await this.database.query(
      `SELECT depesche.publish($1, $2, format('{"n": %s}', n)) AS id FROM generate_series($3::int, $4::int) n`,
      [tenant, type, first, first + count - 1],
    );
    return rows.map((row) => row.id);
  }

  /** The message's delivery to `targetId`, or its only one, as `message show` gives it. */
  async delivery(messageId, targetId) {
    const { deliveries } = await this.json('message', 'show', messageId);
    return deliveries.find(({ target }) => targetId === undefined || target === targetId);
  }

  /** Waits until `condition(delivery)` holds, and returns the delivery. */
  async waitForDelivery(messageId, condition, { target, ...options } = {}) {
    let delivery;
    const holds = async () => condition((delivery = await this.delivery(messageId, target)));
    const what = () => `${condition} on ${messageId}, which is ${JSON.stringify(delivery)}`;
    await waitFor(what, holds, { intervalMs: 100, ...options });
    return delivery;
  }

  waitForState(messageId, state, options) {
    return this.waitForDelivery(messageId, (delivery) => delivery.state === state, options);
  }

  waitForAttempts(messageId, count, options) {
    return this.waitForDelivery(messageId, (delivery) => delivery.attempts.length >= count, options);
  }

  /** Waits until no delivery is pending and every outcome is recorded. */
  waitUntilDrained(options) {
    const pending = () => this.database.value('SELECT count(*) FROM depesche.queue');
    const drained = () => this.database.value('SELECT NOT EXISTS (SELECT FROM depesche.queue)');
    const what = async () => `${await pending()} pending deliveries`;
    return waitFor(what, drained, { intervalMs: 50, ...options });
  }
}

/** A fresh database, migrated unless `migrate` is false, in the shared cluster unless `cluster` is given. */
export async function startSystem(owner, { cluster, env, migrate = true } = {}) {
  const system = new System(owner, await createDatabase(owner, { cluster }), env);
  if (migrate) await outputOf(binary, ['migrate'], { env: system.env });
  return system;
}
