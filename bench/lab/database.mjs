// One database in the lab's PostgreSQL.
import fs from 'node:fs';
import path from 'node:path';
import { outputOf, postgresProgram, queryOnce } from './support.mjs';
/** @import { Lab } from './lab.mjs' */

export class Database {
  /** @param {string} serverUrl @param {string} name */
  constructor(serverUrl, name) {
    this.name = name;
    this.url = new URL(`/${name}`, serverUrl).href;
  }

  /**
   * Runs on a connection of its own, since a database cannot be copied while anyone is connected.
   * @param {string} sql @param {unknown[]} [values]
   */
  query(sql, values) {
    return queryOnce(this.url, sql, values);
  }

  /** @param {string} sql @param {unknown[]} [values] */
  async number(sql, values) {
    return Number(Object.values((await this.query(sql, values))[0])[0]);
  }

  walPosition() {
    return this.number(`SELECT pg_current_wal_lsn() - '0/0'`);
  }

  bytesOnDisk() {
    return this.number('SELECT pg_database_size(current_database())');
  }

  /** Leaves no work over from filling it, which a run would otherwise pay for. */
  async settle(tables = '') {
    await this.query(`VACUUM ANALYZE ${tables}`);
    await this.query('CHECKPOINT');
  }
}

/**
 * Repeats `statement` through pgbench, as fast as possible or at `rate`. `:target` in it is a random target's number.
 * @param {Lab} lab @param {Database} database @param {string} statement
 * @param {{ clients: number, seconds: number, targets: number, rate?: number }} load
 */
export async function commitsPerSecond(lab, database, statement, { clients, seconds, targets, rate }) {
  const script = path.join(lab.scratch, 'statement.sql');
  fs.writeFileSync(script, `\\set target random(0, ${targets - 1})\n${statement};\n`);
  const pace = rate ? ['--rate', Math.round(rate)] : [];
  const report = await outputOf(
    postgresProgram('pgbench'),
    ['-n', '-c', clients, '-T', seconds, ...pace, '-f', script, database.url].map(String),
  );
  return {
    perSecond: Number(/tps = ([\d.]+)/.exec(report)?.[1]),
    commits: Number(/actually processed: (\d+)/.exec(report)?.[1]),
  };
}
