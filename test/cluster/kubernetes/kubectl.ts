import { attempt, type Outcome, run } from '../host/run';
import { tools } from '../tools/catalog';

/**
 * A data race makes 1.25.3 refuse a valid object now and then: https://github.com/kubernetes/kubernetes/issues/114661
 */
const CEL_RACE = /internal error: runtime error: index out of range .* evaluating rule/;
const TRIES = 3;

/** Real kubectl, for whatever a test does as a user would. */
export class Kubectl {
  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly flags: readonly string[] = [],
  ) {}

  /** The same, with a default namespace. */
  in(namespace: string): Kubectl {
    return new Kubectl(this.env, ['--namespace', namespace]);
  }

  run(...args: string[]): Promise<string> {
    return run(tools.kubectl, [...this.flags, ...args], { env: this.env });
  }

  attempt(...args: string[]): Promise<Outcome> {
    return attempt(tools.kubectl, [...this.flags, ...args], { env: this.env });
  }

  async apply(manifests: readonly object[], ...flags: string[]): Promise<string> {
    for (let tries = 1; ; tries++) {
      try {
        return await run(tools.kubectl, [...this.flags, 'apply', '-f', '-', ...flags], {
          env: this.env,
          input: asList(manifests),
        });
      } catch (error) {
        if (tries === TRIES || !CEL_RACE.test((error as Error).message)) throw error;
      }
    }
  }

  /** What `kubectl diff` prints: nothing when the live objects equal the manifests. */
  async diff(manifests: readonly object[], ...flags: string[]): Promise<string> {
    const args = [...this.flags, 'diff', '-f', '-', ...flags];
    const { code, stdout, stderr } = await attempt(tools.kubectl, args, { env: this.env, input: asList(manifests) });
    if (code === 0 || (code === 1 && stdout)) return stdout;
    throw new Error(`kubectl diff exited with ${code}\n${stderr}`);
  }
}

const asList = (items: readonly object[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
