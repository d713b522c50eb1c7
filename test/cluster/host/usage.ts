import { readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

/** The user and system time of a process, given its folder in /proc. */
export function cpuSecondsOf(folder: string): number {
  const fields = readFileSync(`${folder}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

export function mebibytesOf(folder: string, field: 'VmRSS' | 'VmHWM'): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`${folder}/status`, 'utf8'))?.[1]) / 1024;
}
