// What a running process uses, read from /proc.
import fs from 'node:fs';

const megabytes = (pid, field) =>
  Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(new RegExp(`${field}:\\s*(\\d+)`))[1]) / 1024;

export const memoryMegabytes = (pid) => megabytes(pid, 'VmRSS');

export const peakMegabytes = (pid) => megabytes(pid, 'VmHWM');

export const descriptors = (pid) => fs.readdirSync(`/proc/${pid}/fd`).length;

/** Unlike elapsed time, this does not depend on what else the machine is doing. */
export function cpuSeconds(pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** Options for a test of memory, which a sanitizer's own bookkeeping would dwarf. */
export const measuresMemory = { skip: process.env.TEST_SANITIZER && 'a sanitizer uses memory of its own' };
