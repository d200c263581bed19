// Runs Depesche and its peers side by side. README.md describes the method.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { depesche } from './contestants/depesche.mjs';
import { graphileWorker, pgBoss } from './contestants/peers.mjs';
import { Lab } from './lab/lab.mjs';
import { plot } from './report/plot.mjs';
import { markdownTable, rounded, summarise } from './report/table.mjs';
import { capacityRows } from './rows/capacity.mjs';
import { drainRows } from './rows/drain.mjs';
import { latencyRows } from './rows/latency.mjs';
import { publishRows } from './rows/publish.mjs';
import { steadyRows } from './rows/steady.mjs';
import { storedRows } from './rows/stored.mjs';
/** @import { Runs } from './types.js' */

const allRows = [...drainRows, ...latencyRows, ...publishRows, ...steadyRows, ...capacityRows, ...storedRows];
const allContestants = [depesche, graphileWorker, pgBoss];
const namesOf = (/** @type {{ name: string }[]} */ items) => items.map(({ name }) => name);
const nearby = (/** @type {string} */ file) => fileURLToPath(new URL(file, import.meta.url));

const usage = `Usage: node bench/run.mjs [OPTIONS]
  --rows A,B          ${namesOf(allRows).join(', ')}
  --contestants A,B   ${namesOf(allContestants).join(', ')}
  --runs N            runs of each row; the table shows their median (3)
  --scale F           multiplies sizes and durations; 0.01 only checks that a row works (1)
  --binary FILE       the depesche to measure (build/depesche)
  --out FOLDER        where results.json, table.md and plot.svg go (bench/results)
  --keep              keep the results in that folder for rows and contestants that are not run now`;

/** @type {(problem: string) => never} */
function refuse(problem) {
  console.error(`${problem}\n\n${usage}`);
  process.exit(2);
}

/** @type {<T extends { name: string }>(all: T[], list: string | undefined) => T[]} */
function pick(all, list) {
  const wanted = list?.split(',') ?? namesOf(all);
  const unknown = wanted.find((name) => !namesOf(all).includes(name));
  if (unknown !== undefined) refuse(`unknown name "${unknown}"`);
  return all.filter(({ name }) => wanted.includes(name));
}

function readOptions() {
  try {
    return parseArgs({
      options: {
        rows: { type: 'string' },
        contestants: { type: 'string' },
        runs: { type: 'string', default: '3' },
        scale: { type: 'string', default: '1' },
        binary: { type: 'string', default: nearby('../build/depesche') },
        out: { type: 'string', default: nearby('results') },
        keep: { type: 'boolean' },
        help: { type: 'boolean' },
      },
    }).values;
  } catch (error) {
    return refuse(/** @type {Error} */ (error).message);
  }
}

const options = readOptions();
if (options.help) {
  console.log(usage);
  process.exit(0);
}
const [rows, contestants] = [pick(allRows, options.rows), pick(allContestants, options.contestants)];
const [runCount, scale] = [Number(options.runs), Number(options.scale)];
if (!(runCount >= 1 && scale > 0)) {
  refuse(`--runs and --scale must be positive numbers, got "${options.runs}" and "${options.scale}"`);
}
if (contestants.includes(depesche) && !fs.existsSync(options.binary)) {
  refuse(`${options.binary} is missing: run ./depesche-dev build`);
}

const resultsFile = path.join(options.out, 'results.json');
const kept =
  options.keep && fs.existsSync(resultsFile)
    ? JSON.parse(fs.readFileSync(resultsFile, 'utf8'))
    : { scale, runs: {} };
if (kept.scale !== scale) refuse(`--keep cannot mix results of scale ${kept.scale} with scale ${scale}`);
/** @type {Runs} */
const runs = kept.runs;
const lab = await Lab.open({ binary: path.resolve(options.binary), scale });
const machine = `${os.availableParallelism()} × ${os.cpus()[0].model}, PostgreSQL ${await lab.postgresVersion()}, Node.js ${process.version}`;

function report() {
  const results = summarise(
    allRows.filter(({ name }) => name in runs),
    runs,
  );
  const notice = scale === 1 ? '' : `Sizes and durations are ${scale} times those named.\n`;
  const table = `${markdownTable(results, namesOf(allContestants))}\n${machine}\n${notice}`;
  fs.mkdirSync(options.out, { recursive: true });
  fs.writeFileSync(resultsFile, `${JSON.stringify({ machine, scale, results, runs }, null, 2)}\n`);
  fs.writeFileSync(path.join(options.out, 'table.md'), table);
  fs.writeFileSync(path.join(options.out, 'plot.svg'), plot(results, namesOf(allContestants)));
  return table;
}

for (const row of rows) {
  const entrants = contestants.filter((contestant) => row.withPeers || contestant === depesche);
  runs[row.name] = { ...runs[row.name], ...Object.fromEntries(entrants.map(({ name }) => [name, []])) };
  // Contestants take turns, so that a noisy minute does not fall on one of them alone.
  for (const contestant of Array.from({ length: runCount }, () => entrants).flat()) {
    const heading = () => `[${Math.round(performance.now() / 1000)} s] ${row.name}, ${contestant.name}:`;
    try {
      const figures = await row.measure(lab, contestant);
      runs[row.name][contestant.name].push(figures);
      console.error(
        heading(),
        Object.entries(figures)
          .map(([name, value]) => `${name} ${rounded(value)}`)
          .join(', '),
      );
    } catch (error) {
      console.error(heading(), error, lab.output());
      process.exitCode = 1;
    }
    await lab.endRun();
  }
  await lab.endRow();
  report();
}
console.log(report());
await lab.close();
