import type { Database } from './lab/database.mjs';
import type { Lab } from './lab/lab.mjs';

/** SQL expressions for a target's number, its URL and a body. */
export interface MessageSql {
  target: string;
  url: string;
  body: string;
}

/** A system under test. Targets are numbered from 0, in the order of their URLs. */
export interface Contestant {
  name: string;
  /** With `shared`, all targets subscribe to the same messages. */
  install(lab: Lab, database: Database, urls: string[], shared?: boolean): Promise<void>;
  /** Queues `messages` messages, dealt out to the targets in turn. */
  fill(database: Database, urls: string[], messages: number, body: string): Promise<void>;
  /** Queues `messages` messages, each for every target. */
  fanOut(database: Database, urls: string[], messages: number, body: string): Promise<void>;
  /** The statement that publishes one message. */
  publishing(message: MessageSql): string;
  /** The statement that publishes `count` such messages in the contestant's fastest way. */
  publishingMany(message: MessageSql, count: number): string;
  startWorker(lab: Lab, database: Database, flags?: string[]): { pid?: number };
}

/** What one run of one contestant measured, by the figure's name. */
export type Figures = Record<string, number>;

/** Every run's figures, by row and contestant. */
export type Runs = Record<string, Record<string, Figures[]>>;

/** A value to reach. `limit` is undefined while what it refers to has not been measured. */
export interface Bar {
  text: string;
  limit(context: {
    betterPeer?: number;
    lowerIsBetter: boolean;
    ours(row: string, figure: string): number | undefined;
  }): number | undefined;
}

/** One line of the printed table. */
export interface Line {
  figure: string;
  label: string;
  unit: string;
  lowerIsBetter?: boolean;
  must?: Bar;
  goal?: Bar;
}

/** One experiment. It can fill several lines of the table. */
export interface Row {
  name: string;
  /** Without it, only Depesche runs. */
  withPeers?: boolean;
  lines: Line[];
  measure(lab: Lab, contestant: Contestant): Promise<Figures>;
}
