// Running programs. None inherits a DEPESCHE_ setting from the developer's shell.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { atExit, defer } from './scope.mjs';
import { waitFor } from './wait.mjs';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
export const binary = path.resolve(process.env.DEPESCHE_BINARY ?? path.join(projectRoot, 'build/depesche'));

const inherited = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('DEPESCHE_')),
);
const crashSignals = ['SIGSEGV', 'SIGABRT', 'SIGBUS', 'SIGILL', 'SIGFPE', 'SIGPIPE'];
const running = new Set();
atExit(() => running.forEach((child) => child.kill('SIGKILL')));

class Program {
  stdout = '';
  stderr = '';
  /** `{ code, signal }` once it has ended; `exited` is a promise of the same. */
  exit;

  constructor(command, args, { env, input, ...options }) {
    this.name = [path.basename(command), ...args].join(' ');
    this.child = spawn(command, args, { env: { ...inherited, ...env }, ...options });
    this.pid = this.child.pid;
    running.add(this.child);
    for (const stream of ['stdout', 'stderr']) {
      this.child[stream]?.setEncoding('utf8').on('data', (text) => {
        this[stream] += text;
      });
    }
    // A program may rightly refuse its input before it has read all of it.
    this.child.stdin?.on('error', () => {}).end(input);
    this.exited = new Promise((resolve, reject) => {
      this.child.on('error', reject).on('close', (code, signal) => {
        running.delete(this.child);
        this.exit = { code, signal };
        resolve(this.exit);
      });
    });
  }

  get output() {
    return this.stdout + this.stderr;
  }

  signal(name) {
    this.child.kill(name);
  }

  /** SIGSTOP, and waits until it holds: other threads run on until one of them has taken the signal. */
  freeze() {
    this.signal('SIGSTOP');
    const tasks = `/proc/${this.child.pid}/task`;
    const isStopped = (task) => /\) T /.test(fs.readFileSync(`${tasks}/${task}/stat`, 'utf8'));
    return waitFor('every thread to stop', () => fs.readdirSync(tasks).every(isStopped));
  }

  /** Sends the signal and waits for the end. */
  stop(signal = 'SIGTERM') {
    this.signal(signal);
    return this.exited;
  }

  /** Returns the match. */
  waitForOutput(pattern, options) {
    const matchOrFail = () => {
      const match = this.output.match(pattern);
      if (!match && this.exit) throw new Error(`${this.name} ended without ${pattern}:\n${this.output}`);
      return match;
    };
    return waitFor(() => `${pattern} from ${this.name}:\n${this.output}`, matchOrFail, options);
  }

  throwIfCrashed() {
    if (crashSignals.includes(this.exit.signal)) {
      throw new Error(`${this.name} crashed with ${this.exit.signal}:\n${this.output}`);
    }
  }
}

/**
 * Runs to the end and returns `{ code, signal, stdout, stderr }`. Only a crash throws. Options: `env`
 * (added to ours; `undefined` removes a variable), `input`, and those of `spawn`.
 */
export async function run(command, args, options = {}) {
  const program = new Program(command, args, { timeout: 300_000, killSignal: 'SIGKILL', ...options });
  await program.exited;
  program.throwIfCrashed();
  return { ...program.exit, stdout: program.stdout, stderr: program.stderr };
}

/** Like `run`, but returns standard output and throws unless the program succeeds. */
export async function outputOf(command, args, options) {
  const { code, signal, stdout, stderr } = await run(command, args, options);
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} ended with ${code ?? signal}:\n${stderr}`);
  return stdout;
}

/** Starts a program that runs until `owner` ends. A crash fails the test; a failed test shows its output. */
export function start(owner, command, args, options = {}) {
  const program = new Program(command, args, options);
  defer(owner, async () => {
    const impatience = setTimeout(() => program.signal('SIGKILL'), 2000);
    program.signal('SIGCONT');
    await program.stop();
    clearTimeout(impatience);
    if (owner.passed === false) owner.diagnostic(`${program.name}:\n${program.output.slice(-4000)}`);
    program.throwIfCrashed();
  });
  return program;
}
