// Shows that the fault test can fail: builds copies of the source that each lack one safeguard, and expects the
// checker to object to each. Run it as `node tests/pool/chaos/mutations.mjs`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { outputOf, projectRoot, run } from '../../support/process.mjs';
import { temporaryFolder } from '../../support/scope.mjs';

const mutations = [
  {
    without: 'fencing',
    objection: /over its limit/,
    edits: [
      ['dispatcher/lease.h', 'return now >= expires_at();', 'return false;'],
      ['migrations/003_delivering.sql', 'IF NOT FOUND THEN RETURN false;', 'IF false THEN'],
      [
        'migrations/003_delivering.sql',
        'IF NOT FOUND THEN RETURN NULL;',
        'IF NOT FOUND THEN RETURN ARRAY[worker];',
      ],
    ],
  },
  {
    without: 'recording before forgetting',
    objection: /was lost/,
    edits: [
      [
        'storage/queue_reads.cpp',
        'read_bodies(db, reads);',
        `read_bodies(db, reads);
         for (const auto& read : reads) for (const auto& taken : read.deliveries)
           db.query("DELETE FROM depesche.queue WHERE message_id = $1 AND target_id = $2", taken.key.message, read.target);`,
      ],
    ],
  },
];

/** Replaces text that must occur once, however it is indented. */
function edit(file, text, replacement) {
  const pattern = new RegExp(text.replace(/[()]/g, '\\$&').replaceAll(' ', '\\s+'));
  const parts = fs.readFileSync(file, 'utf8').split(pattern);
  assert.equal(parts.length, 2, `${file} no longer has "${text}" exactly once; update this script`);
  fs.writeFileSync(file, parts.join(replacement));
}

const copy = temporaryFolder();
const restore = (file) => fs.cpSync(path.join(projectRoot, file), path.join(copy, file));
(await outputOf('git', ['ls-files'], { cwd: projectRoot })).trim().split('\n').forEach(restore);
const cmake = (...args) => outputOf('cmake', args, { cwd: copy, env: { CCACHE_BASEDIR: copy }, timeout: 0 });
await cmake('-B', 'build', '-G', 'Ninja', '-DCMAKE_BUILD_TYPE=None', '-DCMAKE_CXX_FLAGS=-O0');

for (const { without, objection, edits } of mutations) {
  console.log(`Building and testing a copy without ${without}`);
  for (const [file, ...change] of edits) edit(path.join(copy, file), ...change);
  await cmake(
    '--build',
    'build',
    '--parallel',
    String(os.availableParallelism()),
    '--target',
    'depesche_program',
  );
  const { code, stdout, stderr } = await run(
    process.execPath,
    ['tests/pool/chaos/run.mjs', '--seed', '1', '--messages', '6000', '--faults', '5'],
    { cwd: projectRoot, env: { DEPESCHE_BINARY: path.join(copy, 'build/depesche') } },
  );
  const found = stdout.split('\n').find((line) => objection.test(line));
  assert.ok(code === 1 && found, `the checker did not object:\n${stdout}${stderr}`);
  console.log(`  ${stdout.match(/violations: \d+/)}, such as ${found}`);
  for (const [file] of edits) restore(file);
}
