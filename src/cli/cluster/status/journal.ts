import type { Release } from '../../../kube/views';
import { objectKey } from '../../../kube/resources';
import { warn } from '../../terminal';
import { renderLine } from './summary';

export const describeTrouble = (trouble: string): string => `The watch is down, and is being renewed: ${trouble}`;

/** Writes a line for each thing that is new, as a log wants it. */
export class Journal {
  private said = new Map<string, string>();
  private troubled = false;

  constructor(private readonly write: (line: string) => void) {}

  public note(releases: readonly Release[], trouble?: string): void {
    if (trouble && !this.troubled) warn(describeTrouble(trouble));
    this.troubled = trouble !== undefined;
    const lines = new Map(releases.map((release) => [objectKey(release), renderLine(release)]));
    const news = [...lines].filter(([key, line]) => this.said.get(key) !== line).map(([, line]) => line);
    const gone = [...this.said.keys()].filter((key) => !lines.has(key)).map((key) => `${key}  Deleted`);
    for (const line of [...news, ...gone]) this.write(`${new Date().toISOString().slice(0, 19)}Z  ${line}`);
    this.said = lines;
  }
}
