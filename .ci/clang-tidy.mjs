// node clang-tidy.mjs BUILD_FOLDER FILE…: lints the files through the build folder's unity sources.
// Nearly all of clang-tidy's time goes to library headers, and this way each target pays for them once.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const [buildFolder, ...files] = process.argv.slice(2);

/** @type {{ file: string }[]} */
const commands = JSON.parse(fs.readFileSync(path.join(buildFolder, 'compile_commands.json'), 'utf8'));
const units = [...new Set(commands.map(({ file }) => file))]
  .filter((file) => file.includes('/Unity/'))
  .map((file) => ({ file, text: fs.readFileSync(file, 'utf8') }))
  .sort((a, b) => b.text.length - a.text.length);

// A file in no unity source, such as an example, is linted alone with the flags of its nearest neighbour.
const alone = files.filter(
  (file) => file.endsWith('.cpp') && !units.some(({ text }) => text.includes(`"${path.resolve(file)}"`)),
);
const waiting = [...units.map(({ file }) => file), ...alone];

// Unity sources include .cpp files by design, and GCC's warnings are the build's business.
const flags = [
  '--quiet',
  '--config-file=.clang-tidy',
  '--checks=-bugprone-suspicious-include',
  '--extra-arg=-w',
];

async function lintWaitingFiles() {
  for (let file = waiting.shift(); file; file = waiting.shift()) {
    const [code] = await once(
      spawn('clang-tidy-19', ['-p', buildFolder, ...flags, file], { stdio: 'inherit' }),
      'exit',
    );
    if (code !== 0) process.exitCode = 1;
  }
}

await Promise.all(Array.from({ length: os.availableParallelism() }, lintWaitingFiles));
