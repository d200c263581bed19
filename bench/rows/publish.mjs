// How fast messages can be published: one a commit, over HTTP, and in bulk.
import fs from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { eventType, publishInBulk, serve, tenantOf } from '../contestants/depesche.mjs';
import { kibibyte } from '../lab/body.mjs';
import { commitsPerSecond } from '../lab/database.mjs';
import { millisecondsOf } from '../lab/numbers.mjs';
import { outputOf } from '../lab/support.mjs';
import { atLeast, timesOwn, timesPeer } from '../report/bars.mjs';
/** @import { Lab } from '../lab/lab.mjs' */
/** @import { Contestant, Row } from '../types.js' */

const targets = 100;
const body = pg.escapeLiteral(kibibyte);

/**
 * SQL for the URL of pgbench's `:target`, given the sink's first hundred. A list of them would slow the peers' parsing.
 * @param {string[]} urls
 */
export const targetUrl = ([first]) =>
  `'https://127.0.1.' || (:target + 1) || ':' || '${new URL(first).port}${new URL(first).pathname}'`;

/**
 * A database whose worker has started and has a warm connection to each target.
 * @param {Lab} lab @param {Contestant} contestant @param {string[]} urls
 */
export async function runningWorker(lab, contestant, urls) {
  const database = await lab.copyOf(contestant.name, async (template) => {
    await contestant.install(lab, template, urls);
    await contestant.fill(template, urls, urls.length * 10, kibibyte);
  });
  await lab.sink.arrivalsPerSecond(urls.length * 10, () => contestant.startWorker(lab, database));
  return database;
}

/** @type {(lab: Lab, clients: number) => Promise<number>} */
async function plainInsertsPerSecond(lab, clients) {
  const database = await lab.copyOf('plain', (template) =>
    template.query('CREATE TABLE plain (id bigserial PRIMARY KEY, body text)'),
  );
  const load = { clients, seconds: lab.seconds(2), targets };
  return (await commitsPerSecond(lab, database, `INSERT INTO plain (body) VALUES (${body})`, load)).perSecond;
}

/** @type {(clients: number, who: string) => Row} */
const commitRow = (clients, who) => ({
  name: `publish-${clients}`,
  withPeers: true,
  lines: [
    {
      figure: 'rate',
      label: `Publishing commits, ${who}, with a worker running`,
      unit: 'per s',
      must: timesPeer(0.9),
      goal: timesOwn(0.8, 'plain INSERT', `publish-${clients}`, 'plainRate'),
    },
    { figure: 'plainRate', label: `A plain INSERT, ${who}, with no worker`, unit: 'per s' },
  ],
  async measure(lab, contestant) {
    /** @type {Record<string, number>} */
    const reference =
      contestant.name === 'depesche' ? { plainRate: await plainInsertsPerSecond(lab, clients) } : {};
    const urls = lab.sink.urls('fast', targets);
    const database = await runningWorker(lab, contestant, urls);
    const statement = contestant.publishing({ target: ':target', url: targetUrl(urls), body });
    const { perSecond } = await commitsPerSecond(lab, database, statement, {
      clients,
      seconds: lab.seconds(3),
      targets,
    });
    return { ...reference, rate: perSecond };
  },
});

/** @type {Row} */
const httpRow = {
  name: 'publish-http',
  lines: [
    {
      figure: 'rate',
      label: 'Publishing over HTTP, 64 connections, with a worker running',
      unit: 'per s',
      must: timesOwn(1, 'SQL with 16', 'publish-16', 'rate'),
    },
  ],
  async measure(lab, depesche) {
    const database = await runningWorker(lab, depesche, lab.sink.urls('fast', targets));
    const { origin, authorization } = await serve(lab, database);
    const paths = Array.from(
      { length: targets },
      (_, n) => `'/v1/tenants/${tenantOf(n)}/messages?type=${eventType}'`,
    );
    const script = path.join(lab.scratch, 'publish.lua');
    fs.writeFileSync(
      script,
      `
      local paths, headers = { ${paths} }, { Authorization = '${authorization}', ['Content-Type'] = 'application/json' }
      request = function() return wrk.format('POST', paths[math.random(#paths)], headers, [[${kibibyte}]]) end`,
    );
    const report = await outputOf('wrk', ['-t1', '-c64', `-d${lab.seconds(3)}s`, '-s', script, origin]);
    if (/Non-2xx|Socket errors/.test(report)) throw new Error(`some requests failed:\n${report}`);
    return { rate: Number(/Requests\/sec:\s+([\d.]+)/.exec(report)?.[1]) };
  },
};

/** @type {Row} */
const bulkRow = {
  name: 'publish-bulk',
  lines: [
    {
      figure: 'sqlRate',
      label: 'Bulk publishing of 1 KiB bodies in SQL',
      unit: 'per s',
      must: atLeast(50_000),
    },
    {
      figure: 'linesRate',
      label: 'The same through `publish --lines`',
      unit: 'per s',
      must: atLeast(50_000),
    },
    { figure: 'walBytes', label: 'WAL per published 1 KiB message', unit: 'bytes', lowerIsBetter: true },
    {
      figure: 'diskBytes',
      label: 'Disk per delivered 1 KiB message, with its attempt',
      unit: 'bytes',
      lowerIsBetter: true,
    },
  ],
  async measure(lab, depesche) {
    const [count, urls] = [lab.scaled(50_000), lab.sink.urls('fast', 1)];
    const database = await lab.copyOf(depesche.name, (template) => depesche.install(lab, template, urls));
    const file = path.join(lab.scratch, 'bodies.jsonl');
    fs.writeFileSync(file, `${kibibyte}\n`.repeat(count));

    const before = { wal: await database.walPosition(), disk: await database.bytesOnDisk() };
    const sql = await millisecondsOf(() =>
      publishInBulk(database, { first: 0, targets: 1, each: count, body: kibibyte }),
    );
    const walBytes = ((await database.walPosition()) - before.wal) / count;
    await lab.sink.arrivalsPerSecond(count, () => depesche.startWorker(lab, database));
    await lab.stopProcesses('SIGTERM');
    await database.settle();
    const diskBytes = ((await database.bytesOnDisk()) - before.disk) / count;

    const lines = await millisecondsOf(() =>
      lab.depesche(database, 'publish', '--tenant', tenantOf(0), '--type', eventType, '--lines', file),
    );
    return { sqlRate: (count / sql) * 1000, linesRate: (count / lines) * 1000, walBytes, diskBytes };
  },
};

export const publishRows = [commitRow(1, '1 client'), commitRow(16, '16 clients'), httpRow, bulkRow];
