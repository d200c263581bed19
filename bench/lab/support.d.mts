export class Scope {
  close(): Promise<void>;
}

export interface Certificate {
  certFile: string;
  keyFile: string;
  cert: string;
  key: string;
}

export interface Program {
  pid: number;
  output: string;
  stop(signal: string): Promise<unknown>;
  waitForOutput(pattern: RegExp): Promise<RegExpMatchArray>;
}

export function makeCertificate(names: string[]): Certificate;
export function freePort(): Promise<number>;
export function postgresProgram(name: string): string;
export function queryOnce(url: string, sql: string, values?: unknown[]): Promise<Record<string, string>[]>;
export function startCluster(
  owner: Scope,
  options: { settings: object },
): Promise<{ url: string; folder: string }>;
export function outputOf(command: string, args: string[], options?: { env?: object }): Promise<string>;
export function start(owner: Scope, command: string, args: string[], options?: { env?: object }): Program;
export function startReceiver(
  owner: Scope,
  answer: (request: { body: Buffer }) => number,
  options: { tls: Certificate },
): Promise<{ url(): string; requests: unknown[] }>;
export function temporaryFolder(): string;
export function peakMegabytes(pid: number | undefined): number;
export function waitFor(
  what: string | (() => string),
  condition: () => unknown,
  options?: { timeoutMs: number },
): Promise<unknown>;
