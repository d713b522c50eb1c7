import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** Runs a command in this terminal, or into an open file, and throws unless it succeeds. */
export async function succeeds(
  command: string,
  args: readonly string[],
  env = process.env,
  file?: number,
): Promise<void> {
  const output = file ?? 'inherit';
  // On Windows, npx is a batch file.
  const shell = process.platform === 'win32' && command === 'npx';
  const [code, signal] = await once(spawn(command, args, { stdio: ['ignore', output, output], env, shell }), 'exit');
  if (code !== 0) throw new Error(`it ended with ${code ?? signal}`);
}

/** The work of running one of projen's tasks. */
export const task = (name: string) => () => succeeds('npx', ['projen', name]);

/** Counts checks and tests. One failure does not stop the rest. */
export class Tally {
  private passed = 0;
  private readonly failed: string[] = [];
  private readonly skipped: string[] = [];

  pass(): void {
    this.passed++;
  }

  fail(what: string): void {
    this.failed.push(what);
  }

  /** For what this machine cannot run, which CI must. */
  skipOutsideCi(what: string): void {
    if (process.env.CI === 'true') this.fail(`CI may not skip ${what}`);
    else this.skipped.push(what);
  }

  /** Work that counts only when it fails. */
  async prepare(name: string, work: () => Promise<unknown>): Promise<boolean> {
    console.log(`\n== ${name}`);
    try {
      await work();
      return true;
    } catch (error) {
      this.fail(`${name}: ${(error as Error).message}`);
      return false;
    }
  }

  async check(name: string, work: () => Promise<unknown>): Promise<void> {
    if (await this.prepare(name, work)) this.pass();
  }

  /** Prints the summary, and returns whether the run is a success. */
  report(): boolean {
    if (this.passed + this.failed.length + this.skipped.length === 0) this.fail('no test matches');
    console.log();
    for (const what of this.skipped) console.log(`SKIPPED ${what}`);
    for (const what of this.failed) console.log(`FAILED ${what}`);
    console.log(`${this.passed} passed, ${this.failed.length} failed`);
    return this.failed.length === 0;
  }
}
