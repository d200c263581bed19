import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { binary, run, start, temporaryFolder, waitFor } from '../support/index.mjs';
import { succeeded } from './support.mjs';

/** The demo gets a folder of its own, with an awkward name, and settings that it must ignore. */
function startDemo(t, args, env) {
  const parent = temporaryFolder();
  fs.chmodSync(parent, 0o755);
  const folder = path.join(parent, 'my files');
  fs.mkdirSync(folder, { mode: 0o755 });
  const settings = { TMPDIR: folder, DEPESCHE_DATABASE_URL: 'nonsense', PGPORT: '1', ...env };
  return Object.assign(start(t, binary, ['demo', ...args], { env: settings, cwd: parent }), { folder });
}

function postgresPid({ folder }) {
  const [own] = fs.readdirSync(folder);
  return parseInt(fs.readFileSync(path.join(folder, own, 'data/postmaster.pid'), 'utf8'));
}

function isRunning(pid) {
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

function assertCleanedUp(demo, pid) {
  assert.deepEqual(fs.readdirSync(demo.folder), []);
  assert.equal(isRunning(pid), false);
}

describe('demo', { concurrency: 2 }, () => {
  test('shows a verified delivery, a rollback, a retry, and throttling with recovery', async (t) => {
    const demo = startDemo(t, ['--json']);
    await demo.waitForOutput(/A worker is running/);
    const pid = postgresPid(demo);
    assert.deepEqual(await demo.exited, { code: 0, signal: null }, demo.output);
    const story = [
      /COMMIT;/,
      /verified, answered 204/,
      /ROLLBACK;/,
      /no request/,
      /attempt 1 .* 500/,
      /attempt 3 .* 204/,
    ];
    story.push(/#{10} 10/, /throttled/, /in flight # +1 /, /recovered/, /#{10} 10/);
    assert.match(demo.stderr, new RegExp(story.map(({ source }) => source).join('[^]*')));
    assert.deepEqual(JSON.parse(demo.stdout), { delivered: 92, requests: 95, verified: 95 });
    assertCleanedUp(demo, pid);
  });

  test('cleans up after Ctrl-C, also during its start', async (t) => {
    const demo = startDemo(t, []);
    await demo.waitForOutput(/A worker is running/);
    const pid = postgresPid(demo);
    assert.equal((await demo.stop('SIGINT')).code, 1);
    assertCleanedUp(demo, pid);

    const starting = startDemo(t, []);
    await waitFor('its folder', () => fs.readdirSync(starting.folder).length > 0);
    assert.equal((await starting.stop('SIGINT')).code, 1);
    assert.deepEqual(fs.readdirSync(starting.folder), []);
  });

  test('takes its PostgreSQL along when it is killed', async (t) => {
    const demo = startDemo(t, []);
    await demo.waitForOutput(/A private PostgreSQL/);
    const pid = postgresPid(demo);
    await demo.stop('SIGKILL');
    await waitFor('PostgreSQL to end', () => !isRunning(pid));
  });

  test('says how to get PostgreSQL when there is none', async (t) => {
    const demo = startDemo(t, [], { POSTGRES_BIN: '/no/such' });
    assert.equal((await demo.exited).code, 1);
    assert.match(demo.stderr, /install the package postgresql/);
  });

  test('refuses a temporary folder that PostgreSQL could not be reached in', async (t) => {
    const TMPDIR = path.join(temporaryFolder(), 'a,b');
    fs.mkdirSync(TMPDIR);
    const demo = startDemo(t, [], { TMPDIR });
    assert.equal((await demo.exited).code, 1);
    assert.match(demo.stderr, /set TMPDIR/);
  });

  test('--serve prints a link to a portal with sample traffic', async (t) => {
    const demo = startDemo(t, ['--serve', '--json']);
    await demo.waitForOutput(/^\}$/m);
    const pid = postgresPid(demo);
    const access = JSON.parse(demo.stdout);

    const signIn = await fetch(access.url, { redirect: 'manual' });
    const headers = { cookie: signIn.headers.get('set-cookie').split(';')[0] };
    const page = await fetch(`${access.base_url}/portal/acme/targets`, { headers });
    assert.match(await page.text(), /ERP/);
    for (const state of ['delivered', 'missed', 'discarded']) {
      const list = ['message', 'list', '--state', state, '--json', '--database-url', access.database_url];
      const found = async () => JSON.parse(succeeded(await run(binary, list))).data.length > 0;
      await waitFor(`a ${state} message`, found, { intervalMs: 300 });
    }
    assert.deepEqual(await demo.stop('SIGINT'), { code: 0, signal: null });
    assertCleanedUp(demo, pid);
  });
});
