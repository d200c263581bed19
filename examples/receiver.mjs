// A receiver that verifies each request, and takes each message once although it may arrive twice.
//
//   WEBHOOK_SECRET=whsec_... DATABASE_URL=... TLS_CERT=cert.pem TLS_KEY=key.pem PORT=8443 node receiver.mjs
import fs from 'node:fs';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import pg from 'pg';
import { Webhook } from 'standardwebhooks';

const {
  WEBHOOK_SECRET = '',
  DATABASE_URL,
  TLS_CERT = '',
  TLS_KEY = '',
  HOST = '127.0.0.1',
  PORT,
} = process.env;
const largestBody = 2 * 1024 * 1024;

const webhook = new Webhook(WEBHOOK_SECRET);
const database = new pg.Pool({ connectionString: DATABASE_URL }).on('error', console.error);
// Retries end within four days, so keep each id at least that long.
await database.query(`CREATE TABLE IF NOT EXISTS inbox (
  id text PRIMARY KEY, body text NOT NULL, received_at timestamptz NOT NULL DEFAULT now())`);

/**
 * @param {import('node:http').IncomingMessage} request
 * @returns {Promise<number>} the status to answer with
 */
async function receive(request) {
  if (!(Number(request.headers['content-length']) <= largestBody)) return 413;
  const body = await buffer(request);
  try {
    // Verify the bytes as they came: JSON that was parsed and written again has another signature.
    webhook.verify(body, /** @type {Record<string, string>} */ (request.headers));
  } catch {
    return 401;
  }
  // Answer as soon as it is stored, and do the slow work from the table.
  const id = request.headers['webhook-id'];
  const { rowCount } = await database.query(
    'INSERT INTO inbox (id, body) VALUES ($1, $2) ON CONFLICT DO NOTHING',
    [id, body.toString()],
  );
  console.log(rowCount === 1 ? `stored ${id}` : `already have ${id}`);
  return 204;
}

const tls = { cert: fs.readFileSync(TLS_CERT), key: fs.readFileSync(TLS_KEY) };
const server = https.createServer(tls, async (request, response) => {
  response.statusCode = await receive(request).catch((error) => {
    console.error(error);
    return 500; // Depesche will try again.
  });
  response.end();
});
server.listen(Number(PORT ?? 8443), HOST, () => console.log('ready'));
