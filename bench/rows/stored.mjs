// Depesche with ten million messages stored. All of these rows share one database.
import fs from 'node:fs';
import path from 'node:path';
import { depesche, serve, tenantOf } from '../contestants/depesche.mjs';
import { writeHistory } from '../contestants/history.mjs';
import { kibibyte } from '../lab/body.mjs';
import { millisecondsOf } from '../lab/numbers.mjs';
import { outputOf } from '../lab/support.mjs';
import { atLeast, timesOwn, under } from '../report/bars.mjs';
import { drain, usualDrain } from './drain.mjs';
/** @import { Lab } from '../lab/lab.mjs' */
/** @import { Figures, Line, Row } from '../types.js' */

/** The tenant with a million messages, all delivered. */
const tenant = tenantOf(100);

/** @param {Lab} lab */
async function createStore(lab) {
  const database = await lab.createDatabase();
  await depesche.install(lab, database, lab.sink.urls('fast', 101));
  await writeHistory(database, lab.scaled(10_000_000));
  await database.settle();
  const [{ target, message }] = await database.query(
    `
    SELECT t.public_id AS target, depesche.message_id_text(m.id) AS message
    FROM depesche.tenants n JOIN depesche.targets t ON t.tenant_id = n.id JOIN depesche.messages_2 m ON m.tenant_id = n.id
    WHERE n.public_id = $1 LIMIT 1`,
    [tenant],
  );
  return { database, target, message };
}

/** @type {ReturnType<typeof createStore> | undefined} */
let created;
const store = (/** @type {Lab} */ lab) => (created ??= createStore(lab));

/**
 * Times each call. The figures carry the calls' names, without the ids, which differ from one lab to the next.
 * @param {string[]} calls @param {(call: string) => Promise<unknown>} make
 */
async function timeEach(calls, make) {
  /** @type {Figures} */
  const figures = {};
  for (const call of calls)
    figures[call.replace(/(msg|tgt)_\w+/, 'ID')] = await millisecondsOf(() => make(call));
  return { ...figures, slowest: Math.max(...Object.values(figures)) };
}

/** @type {(origin: string, headers: Record<string, string>) => (page: string) => Promise<void>} */
const getFrom = (origin, headers) => async (page) => {
  const response = await fetch(origin + page, { headers, redirect: 'manual' });
  const text = await response.text();
  if (!response.ok) throw new Error(`${page} answered ${response.status}: ${text.slice(0, 300)}`);
};

/** @type {(figure: string, what: string) => Line} */
const quick = (figure, what) => ({
  figure,
  label: `${what}, ten million stored`,
  unit: 'ms',
  lowerIsBetter: true,
  must: under(100),
});

/** @type {Row[]} */
export const storedRows = [
  {
    name: 'commands',
    lines: [
      quick('message list', '`message list`'),
      quick('message show ID', '`message show`'),
      quick('status', '`status`'),
      quick('slowest', 'The slowest reading command'),
    ],
    async measure(lab) {
      const { database, target, message } = await store(lab);
      const filters = [
        `--tenant ${tenant}`,
        `--target ${target}`,
        '--state pending',
        '--state discarded',
        '--state delivered',
        '--state missed',
        `--tenant ${tenant} --state pending`,
        `--target ${target} --state discarded`,
        '--type bid.received',
        '--type never.published',
        '--since 3d',
      ];
      return timeEach(
        [
          'setting list',
          'message list',
          `message show ${message}`,
          'status',
          ...filters.map((filter) => `message list ${filter}`),
          'tenant list',
          `tenant show ${tenant}`,
          'target list',
          `target show ${target}`,
          `secret show ${target}`,
          'policy list',
          'audit',
        ],
        (command) => lab.depesche(database, ...command.split(' ')),
      );
    },
  },
  {
    name: 'api',
    lines: [quick('slowest', 'The slowest API list')],
    async measure(lab) {
      const { database, target, message } = await store(lab);
      const { origin, authorization } = await serve(lab, database);
      await getFrom(origin, {})('/openapi.json');
      const messages = [
        '',
        '?state=discarded,missed',
        '?state=pending',
        '?type=never.published',
        `?target=${target}`,
        `/${message}`,
      ];
      return timeEach(
        [
          '/v1/status',
          '/v1/tenants',
          '/v1/messages',
          '/v1/audit',
          `/v1/tenants/${tenant}/targets`,
          ...messages.map((rest) => `/v1/tenants/${tenant}/messages${rest}`),
        ],
        getFrom(origin, { authorization }),
      );
    },
  },
  {
    name: 'portal',
    lines: [quick('slowest', 'The slowest portal page')],
    async measure(lab) {
      const { database, target, message } = await store(lab);
      const { origin } = await serve(lab, database);
      const { url } = await lab.depesche(
        database,
        'portal-link',
        '--tenant',
        tenant,
        '--role',
        'owner',
        '--base-url',
        origin,
      );
      const cookie =
        (await fetch(url, { redirect: 'manual' })).headers.get('set-cookie')?.split(';')[0] ?? '';
      return timeEach(
        [
          'targets',
          `targets/${target}`,
          `targets/${target}/replay?which=missed`,
          `targets/${target}/replay?which=all`,
          'messages',
          'messages?state=pending',
          'messages?state=delivered',
          'messages?type=never.published',
          `messages/${message}`,
          'dead-letters',
        ],
        getFrom(`${origin}/portal/${tenant}/`, { cookie }),
      );
    },
  },
  {
    name: 'stored-drain',
    lines: [
      {
        figure: 'rate',
        label: 'Drain 100,000 with ten million stored and a million retries waiting',
        unit: 'per s',
        must: timesOwn(0.9, 'the empty rate', 'stored-drain', 'emptyRate'),
        goal: timesOwn(1, 'the empty rate', 'stored-drain', 'emptyRate'),
      },
      { figure: 'emptyRate', label: 'The same with nothing stored, in turns with it', unit: 'per s' },
    ],
    async measure(lab) {
      const [{ database }, count] = [await store(lab), lab.scaled(100_000)];
      const empty = await usualDrain(lab, depesche);
      await lab.endRun();
      await depesche.fill(database, lab.sink.urls('fast', 100), count, kibibyte);
      await database.settle('depesche.queue, depesche.messages_9, depesche.attempts_9');
      const figures = await drain(lab, depesche, database, count);
      await lab.stopProcesses('SIGTERM');
      return { ...figures, emptyRate: empty.rate };
    },
  },
  {
    name: 'replay',
    lines: [
      {
        figure: 'rate',
        label: 'Replay of a million delivered messages',
        unit: 'per s',
        must: atLeast(50_000),
      },
      {
        figure: 'megabytes',
        label: 'Peak memory of that command',
        unit: 'MB',
        lowerIsBetter: true,
        must: under(100),
      },
    ],
    async measure(lab) {
      const { database, target } = await store(lab);
      const peakFile = path.join(lab.scratch, 'peak');
      const command = [
        '-f',
        '%M',
        '-o',
        peakFile,
        lab.binary,
        'replay',
        '--target',
        target,
        '--all',
        '--json',
      ];
      const start = performance.now();
      const { queued } = JSON.parse(
        await outputOf('/usr/bin/time', command, { env: lab.settingsFor(database) }),
      );
      const rate = (queued / (performance.now() - start)) * 1000;
      await database.query('DELETE FROM depesche.queue WHERE is_replay');
      await database.settle('depesche.queue');
      return { rate, megabytes: Number(fs.readFileSync(peakFile, 'utf8')) / 1024 };
    },
  },
];
