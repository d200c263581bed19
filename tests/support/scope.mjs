// Cleaning up. An "owner" is a test's context `t`, or a Scope for what outlives a single test.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** For scripts, and for a suite's shared parts: `describe(…, () => { after(() => scope.close()); … })`. */
export class Scope {
  #steps = [];

  after(step) {
    this.#steps.push(step);
  }

  /** Runs every step, newest first, even if one throws. */
  async close() {
    const errors = [];
    while (this.#steps.length > 0) {
      try {
        await this.#steps.pop()();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }
}

const scopes = new WeakMap();

/** Runs `step` when `owner` ends. Unlike with `t.after`, what was started last is stopped first. */
export function defer(owner, step) {
  if (!scopes.has(owner)) {
    const scope = new Scope();
    scopes.set(owner, scope);
    owner.after(() => scope.close());
  }
  scopes.get(owner).after(step);
}

const exitSteps = [];

/** The safety net for Ctrl-C and uncaught errors. The step must be synchronous. */
export const atExit = (step) => exitSteps.unshift(step);
process.on('exit', () => exitSteps.forEach((step) => step()));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));

/** An empty folder that is removed when this process ends. */
export function temporaryFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'depesche-test-'));
  atExit(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  return folder;
}
