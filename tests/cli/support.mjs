import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { binary, projectRoot, run, temporaryFolder } from '../support/index.mjs';

export const projectFile = (name) => fs.readFileSync(path.join(projectRoot, name), 'utf8');

export function fileWith(content) {
  const file = path.join(temporaryFolder(), 'file');
  fs.writeFileSync(file, content);
  return file;
}

/** Standard output of a run that must have succeeded. */
export function succeeded({ code, stdout, stderr }) {
  assert.equal(code, 0, stderr + stdout);
  return stdout;
}

/** The run failed with this status, printed no result, and gave one line that matches. */
export function assertRefused({ code, stdout, stderr }, status, pattern) {
  assert.match(stderr, /^depesche: .+\n$/);
  assert.match(stderr, pattern);
  assert.deepEqual({ code, stdout }, { code: status, stdout: '' });
}

/** Settings under which a shell finds `depesche`. */
export const onPath = (env) => ({ ...env, PATH: `${path.dirname(binary)}:${process.env.PATH}` });

/** Runs a shell command on a terminal, typing `input`. Both of its streams come back as `stdout`. */
export const onTerminal = (command, env, input = '') =>
  run('script', ['-qec', command, '/dev/null'], { env: { ...onPath(env), SHELL: '/bin/sh' }, input });

/** Every command's name, as the overview lists them. */
export async function commandNames() {
  const overview = succeeded(await run(binary, ['--help'])).split('With any command')[0];
  return [...overview.matchAll(/^ {2}([a-z-]+(?: [a-z-]+)?) {2}/gm)].map((match) => match[1]);
}
