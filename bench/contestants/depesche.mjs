// Depesche with its default settings. Target number n belongs to the tenant "tn".
import { createCipheriv, createHash, randomBytes } from 'node:crypto';
/** @import { Database } from '../lab/database.mjs' */
/** @import { Lab } from '../lab/lab.mjs' */
/** @import { Contestant } from '../types.js' */

export const eventType = 'tender.published';
export const tenantOf = (/** @type {number} */ target) => `t${target}`;

/** @type {(key: Buffer, fingerprint: string, target: string) => Buffer} */
function sealedSecret(key, fingerprint, target) {
  const nonce = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(Buffer.from(target));
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  return Buffer.concat([
    Buffer.from(fingerprint),
    nonce,
    cipher.update(secret),
    cipher.final(),
    cipher.getAuthTag(),
  ]);
}

/**
 * Writes the rows that `target add` would, since 100,000 commands would take longer than the whole benchmark.
 * @type {Contestant['install']}
 */
async function install(lab, database, urls, shared = false) {
  await lab.depesche(database, 'migrate');
  const fingerprint = createHash('sha256')
    .update('depesche key fingerprint')
    .update(lab.secretKey)
    .digest('hex')
    .slice(0, 12);
  const ids = urls.map(() => `tgt_${randomBytes(12).toString('hex')}`);
  await database.query(
    `
    WITH wanted AS (SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[]) AS w (tenant, target, url, sealed)),
    tenant AS (
      INSERT INTO depesche.tenants (public_id, owner_email) SELECT DISTINCT tenant, 'owner@example.org' FROM wanted
      RETURNING id, public_id),
    target AS (
      INSERT INTO depesche.targets (public_id, tenant_id, url, environment)
      SELECT target, id, url, 'production' FROM wanted JOIN tenant ON public_id = wanted.tenant RETURNING id, public_id),
    secret AS (INSERT INTO depesche.secrets (target_id, sealed) SELECT id, sealed FROM wanted JOIN target ON public_id = wanted.target)
    UPDATE depesche.settings SET key_fingerprint = $5`,
    [
      urls.map((_, n) => tenantOf(shared ? 0 : n)),
      ids,
      urls,
      ids.map((id) => sealedSecret(lab.secretKey, fingerprint, id)),
      fingerprint,
    ],
  );
}

/**
 * Publishes `each` messages for each of `targets` targets, from number `first` on, a thousand at a call.
 * @param {Database} database @param {{ first: number, targets: number, each: number, body: string }} batch
 */
export async function publishInBulk(database, { first, targets, each, body }) {
  await database.query(
    `
    SELECT count(*) FROM generate_series($1::int, 1, -1000) remaining, generate_series($2::int, $3::int) target,
      depesche.publish_many('t' || target, '${eventType}', array_fill($4::text, ARRAY[least(remaining, 1000)]))`,
    [each, first, first + targets - 1, body],
  );
}

/** @type {Contestant} */
export const depesche = {
  name: 'depesche',
  install,
  async fill(database, urls, messages, body) {
    await database.query(
      `SELECT count(depesche.publish('t' || n % $1, '${eventType}', $2)) FROM generate_series(1, $3) n`,
      [urls.length, body, messages],
    );
  },
  fanOut: (database, _urls, messages, body) =>
    publishInBulk(database, { first: 0, targets: 1, each: messages, body }),
  publishing: ({ target, body }) => `SELECT depesche.publish('t' || ${target}, '${eventType}', ${body})`,
  publishingMany: ({ target, body }, count) =>
    `SELECT count(*) FROM depesche.publish_many('t' || ${target}, '${eventType}', array_fill(${body}, ARRAY[${count}]))`,
  startWorker: (lab, database, flags = []) =>
    lab.start(lab.binary, ['worker', ...flags], lab.settingsFor(database)),
};

/** Starts the API and the portal, without a worker. @param {Lab} lab @param {Database} database */
export async function serve(lab, database) {
  const { key } = await lab.depesche(database, 'api-key', 'create', `bench-${Date.now()}`);
  const server = lab.start(
    lab.binary,
    ['serve', '--no-worker', '--listen', '127.0.0.1:0'],
    lab.settingsFor(database),
  );
  const [origin] = await server.waitForOutput(/http:\/\/127\.0\.0\.1:\d+/);
  return { origin, authorization: `Bearer ${key}` };
}
