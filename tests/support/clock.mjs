// Clocks for one program, through libfaketime.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from './scope.mjs';

/** The options of a test that uses one of these clocks. */
export const fakesTime = {
  skip: process.env.TEST_SANITIZER && 'libfaketime and sanitizers replace the same calls',
};

function libfaketime() {
  const library = fs
    .readdirSync('/usr/lib')
    .map((folder) => path.join('/usr/lib', folder, 'faketime/libfaketimeMT.so.1'))
    .find((file) => fs.existsSync(file));
  assert.ok(library, 'install libfaketime');
  return { LD_PRELOAD: library, FAKETIME_FORCE_MONOTONIC_FIX: '0' };
}

/** A wall clock that is off by `offset`, and can be set again while a program runs on it. */
export function wrongClock(offset) {
  const file = path.join(temporaryFolder(), 'offset');
  const set = (value) => {
    fs.writeFileSync(`${file}.new`, value);
    fs.renameSync(`${file}.new`, file);
  };
  set(offset);
  const env = { ...libfaketime(), FAKETIME_TIMESTAMP_FILE: file, FAKETIME_CACHE_DURATION: '1' };
  return { set, env: { ...env, FAKETIME_DONT_FAKE_MONOTONIC: '1' } };
}

/** The environment of a program for which time, and every wait, passes `factor` times as fast. */
export const fastClock = (factor) => ({ ...libfaketime(), FAKETIME: `+0 x${factor}` });
