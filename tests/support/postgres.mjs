// Private PostgreSQL clusters. POSTGRES_BIN names the folder of `initdb`, if it is not pg_config's.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { freePort } from './network.mjs';
import { outputOf } from './process.mjs';
import { atExit, defer, temporaryFolder } from './scope.mjs';
import { waitFor } from './wait.mjs';

const line = (command, ...args) => execFileSync(command, args, { encoding: 'utf8' }).trim();

export const postgresProgram = (name) =>
  path.join(process.env.POSTGRES_BIN ?? line('pg_config', '--bindir'), name);

/** Spawn options for servers that refuse to run as root, with a folder they may write to as `cwd`. */
export function unprivileged() {
  const cwd = temporaryFolder();
  if (process.getuid() !== 0) return { cwd };
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(line('id', flag, 'nobody')));
  fs.chownSync(cwd, uid, gid);
  return { cwd, uid, gid };
}

/** Runs one statement on a connection of its own and returns the rows. */
export async function queryOnce(url, sql, parameters) {
  const client = new pg.Client(url).on('error', () => {});
  try {
    await client.connect();
    return (await client.query(sql, parameters)).rows;
  } finally {
    await client.end();
  }
}

// Without fsync a commit still survives a crash of PostgreSQL, which is all that tests do to it.
const testSettings = { fsync: 'off', max_connections: 500, dynamic_shared_memory_type: 'mmap' };

class Cluster {
  #account = unprivileged();
  #server;
  folder = path.join(this.#account.cwd, 'data');
  logFile = path.join(this.#account.cwd, 'log');

  constructor(port, settings, env) {
    this.env = { ...process.env, ...env };
    this.port = port;
    this.url = `postgresql://postgres@127.0.0.1:${port}/postgres`;
    this.settings = { port, listen_addresses: '127.0.0.1', unix_socket_directories: '', ...settings };
    atExit(() => this.#server?.kill('SIGQUIT'));
  }

  /** Runs one of PostgreSQL's programs on the data folder. */
  tool(name, ...args) {
    return outputOf(postgresProgram(name), ['-D', this.folder, ...args], this.#account);
  }

  query(sql, parameters) {
    return queryOnce(this.url, sql, parameters);
  }

  async start() {
    const flags = Object.entries(this.settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
    const log = fs.openSync(this.logFile, 'a');
    const options = { ...this.#account, env: this.env, stdio: ['ignore', log, log] };
    const server = spawn(postgresProgram('postgres'), ['-D', this.folder, ...flags], options);
    fs.closeSync(log);
    server.unref();
    this.#server = server;
    await waitFor('PostgreSQL to start', () => {
      if (server.exitCode !== null) throw new Error(`PostgreSQL ended:\n${fs.readFileSync(this.logFile)}`);
      return this.query('SELECT 1').catch(() => false);
    });
  }

  stop() {
    return this.#end('SIGINT');
  }

  /** No checkpoint and no goodbye to clients: the next start recovers from the log. */
  crash() {
    return this.#end('SIGQUIT');
  }

  async #end(signal) {
    this.#server.ref();
    if (this.#server.kill(signal)) await once(this.#server, 'exit');
  }
}

/**
 * A cluster of the caller's own, to stop, crash and start again. With `replicaOf` it is a streaming replica
 * of that cluster. With a null owner it lasts as long as this process.
 */
export async function startCluster(owner, { settings, env, replicaOf } = {}) {
  const cluster = new Cluster(await freePort(), { ...testSettings, ...settings }, env);
  if (replicaOf) await cluster.tool('pg_basebackup', '-d', replicaOf.url, '-R', '-c', 'fast', '--no-sync');
  else {
    await cluster.tool('initdb', '-A', 'trust', '-U', 'postgres', '-E', 'UTF8', '--no-locale', '--no-sync');
  }
  await cluster.start();
  if (owner) defer(owner, () => cluster.crash());
  return cluster;
}

let shared;

/** The cluster of the whole test run (see with-cluster.mjs), or else one for this process. */
export function sharedClusterUrl() {
  shared ??= process.env.TEST_CLUSTER_URL ?? startCluster(null).then((cluster) => cluster.url);
  return shared;
}
