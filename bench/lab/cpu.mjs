import fs from 'node:fs';
import { sum } from './numbers.mjs';

const ticksPerSecond = 100;

/** @type {(pid: string) => { pid: number, parent: number, ticks: number }[]} */
function readStat(pid) {
  try {
    const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').map(Number);
    return [{ pid: Number(pid), parent: fields[1], ticks: sum(fields.slice(11, 15)) }];
  } catch {
    return []; // It has ended, so its time now counts for its parent.
  }
}

/**
 * CPU seconds of a process and its children, living or ended.
 * @param {number | undefined} root
 */
export function cpuSecondsOfFamily(root) {
  const processes = fs
    .readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readStat);
  return (
    sum(processes.filter(({ pid, parent }) => pid === root || parent === root).map(({ ticks }) => ticks)) /
    ticksPerSecond
  );
}
