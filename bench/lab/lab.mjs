// What all contestants share: PostgreSQL with durable commits, and the receivers, all on loopback.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Database } from './database.mjs';
import { hosts, startSink } from './sink.mjs';
import { startTimingReceiver } from './timing-receiver.mjs';
import { makeCertificate, outputOf, Scope, start, startCluster, temporaryFolder } from './support.mjs';

const postgresSettings = {
  fsync: 'on',
  shared_buffers: '1GB',
  max_wal_size: '8GB',
  dynamic_shared_memory_type: 'posix',
};

/** @param {Scope} scope */
async function startServers(scope) {
  const tls = makeCertificate(['127.0.0.1', ...hosts].map((host) => `IP:${host}`));
  return {
    caFile: tls.certFile,
    cluster: await startCluster(scope, { settings: postgresSettings }),
    sink: await startSink(scope, tls),
    receiver: await startTimingReceiver(scope, tls),
  };
}

export class Lab {
  scratch = temporaryFolder();
  secretKey = randomBytes(32);
  #scope;
  #server;
  #databases = 0;
  /** @type {Map<string, Database>} */
  #templates = new Map();
  /** @type {Database[]} */
  #copies = [];
  /** @type {ReturnType<typeof start>[]} */
  #processes = [];

  /** @param {{ binary: string, scale: number }} options */
  static async open(options) {
    const scope = new Scope();
    return new Lab(scope, await startServers(scope), options);
  }

  /** @param {Scope} scope @param {Awaited<ReturnType<typeof startServers>>} servers @param {{ binary: string, scale: number }} options */
  constructor(scope, { caFile, cluster, sink, receiver }, { binary, scale }) {
    this.#scope = scope;
    this.#server = new Database(cluster.url, 'postgres');
    this.postgresPid = Number.parseInt(
      fs.readFileSync(path.join(cluster.folder, 'postmaster.pid'), 'utf8'),
      10,
    );
    this.caFile = caFile;
    this.sink = sink;
    this.receiver = receiver;
    this.binary = binary;
    this.scale = scale;
  }

  /** @param {number} count */
  scaled(count) {
    return Math.ceil(count * this.scale);
  }

  /** @param {number} seconds */
  seconds(seconds) {
    return Math.max(2, this.scaled(seconds));
  }

  async postgresVersion() {
    return (await this.#server.query('SHOW server_version'))[0].server_version.split(' ')[0];
  }

  /** A database that lasts as long as the lab. @param {Database} [template] */
  async createDatabase(template) {
    const database = new Database(this.#server.url, `bench_${++this.#databases}`);
    await this.#server.query(
      `CREATE DATABASE ${database.name} TEMPLATE ${template?.name ?? 'template1'} STRATEGY file_copy`,
    );
    return database;
  }

  /**
   * A database for this run alone. `prepare` fills it once for all runs of the row.
   * @param {string} key @param {(template: Database) => Promise<unknown>} prepare
   */
  async copyOf(key, prepare) {
    if (!this.#templates.has(key)) {
      const template = await this.createDatabase();
      await prepare(template);
      await template.settle();
      this.#templates.set(key, template);
    }
    const copy = await this.createDatabase(this.#templates.get(key));
    this.#copies.push(copy);
    return copy;
  }

  /** @param {Database} database */
  settingsFor(database) {
    return {
      DEPESCHE_DATABASE_URL: database.url,
      DEPESCHE_SECRET_KEY: this.secretKey.toString('base64'),
      DEPESCHE_ALLOW_NETWORK: '127.0.0.0/8',
      DEPESCHE_CA_FILE: this.caFile,
    };
  }

  /** Runs a command of Depesche, and returns what it prints with --json. @param {Database} database @param {string[]} args */
  async depesche(database, ...args) {
    return JSON.parse(await outputOf(this.binary, [...args, '--json'], { env: this.settingsFor(database) }));
  }

  /** Starts a program that lasts until the run ends. @param {string} command @param {string[]} args @param {object} [env] */
  start(command, args, env) {
    const program = start(this.#scope, command, args, { env });
    this.#processes.push(program);
    return program;
  }

  /** The end of what this run's programs have printed. */
  output() {
    return this.#processes.map((program) => program.output.slice(-2000)).join('');
  }

  async stopProcesses(signal = 'SIGKILL') {
    await Promise.all(this.#processes.splice(0).map((program) => program.stop(signal)));
  }

  async endRun() {
    await this.stopProcesses();
    await this.#drop(this.#copies.splice(0));
  }

  async endRow() {
    await this.#drop([...this.#templates.values()]);
    this.#templates.clear();
  }

  close() {
    return this.#scope.close();
  }

  /** @param {Database[]} databases */
  async #drop(databases) {
    for (const { name } of databases) await this.#server.query(`DROP DATABASE ${name} WITH (FORCE)`);
  }
}
