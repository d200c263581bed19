// What a team on PostgreSQL builds instead of Depesche: a job queue, a signer and an HTTP client.
// Neither peer logs attempts or limits a target, so both do less work than Depesche.
// Usage: node peer-worker.mjs PEER DATABASE_URL CA_FILE
import { createHmac, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { Agent, request } from 'undici';

/** @typedef {{ url: string, body: string }} Webhook */

const [peer, connectionString, caFile] = process.argv.slice(2);
const key = randomBytes(32);
const dispatcher = new Agent({ connections: 10, connect: { ca: fs.readFileSync(caFile) } });

/** @type {(id: string, webhook: Webhook) => Promise<void>} */
async function send(id, { url, body }) {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  };
  const response = await request(url, { method: 'POST', headers, body, dispatcher });
  await response.body.dump();
  if (response.statusCode >= 300) throw new Error(`status ${response.statusCode}`);
}

// The settings are the fastest found on two cores. graphile-worker's defaults reach about a quarter of that.
if (peer === 'graphile-worker') {
  const { Logger, run } = await import('graphile-worker');
  const worker = {
    concurrentJobs: 100,
    maxPoolSize: 10,
    localQueue: { size: 201 },
    completeJobBatchDelay: 20,
    failJobBatchDelay: 20,
  };
  await run({
    connectionString,
    logger: new Logger(() => () => {}),
    noHandleSignals: true,
    taskList: { deliver: (payload, { job }) => send(`msg_${job.id}`, /** @type {Webhook} */ (payload)) },
    preset: { worker },
  });
} else {
  const { default: PgBoss } = await import('pg-boss');
  const boss = await new PgBoss({ connectionString }).start();
  for (let loop = 0; loop < 2; loop++) {
    await boss.work('deliver', { batchSize: 4000, pollingIntervalSeconds: 0.5 }, (jobs) =>
      Promise.all(jobs.map((job) => send(`msg_${job.id}`, /** @type {Webhook} */ (job.data)))),
    );
  }
}
