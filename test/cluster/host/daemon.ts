import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { tail } from './files';
import { waitFor } from './wait';

export interface DaemonSpec {
  readonly command: string;
  readonly args: readonly string[];
  /** Nothing but PATH is inherited, so no proxy setting or kubeconfig of the user's reaches the cluster. */
  readonly env?: Record<string, string>;
  readonly cwd?: string;
  /** Throws until the program serves. */
  ready(): Promise<unknown>;
}

/** A long-running program whose output goes to a log file. */
export class Daemon {
  private child?: ChildProcess;
  private exited: Promise<unknown> = Promise.resolve();
  /** Set when the program ends without being told to. */
  crash?: Error;

  constructor(
    readonly name: string,
    private readonly log: string,
    private readonly spec: DaemonSpec,
  ) {}

  /** Starts the program, also again after `stop`, and waits until it serves. */
  async start(): Promise<void> {
    const { command, args, env, cwd, ready } = this.spec;
    const output = openSync(this.log, 'a');
    const child = spawn(command, args, {
      cwd,
      env: { PATH: process.env.PATH, ...env },
      stdio: ['ignore', output, output],
    });
    closeSync(output);
    this.child = child;

    const alive = new AbortController();
    this.exited = new Promise((resolve) =>
      child.on('error', resolve).on('exit', (code, signal) => resolve(code ?? signal)),
    ).then((cause) => {
      if (this.child === child) {
        this.crash = new Error(`${this.name} ended unexpectedly (${cause}):\n${tail(this.log, 15)}`);
      }
      alive.abort(this.crash);
    });
    await waitFor(`${this.name} to serve (see ${this.log})`, () => ready().then(() => true), { signal: alive.signal });
  }

  async stop(): Promise<void> {
    const child = this.child;
    this.child = undefined;
    child?.kill('SIGKILL');
    await this.exited;
  }
}
