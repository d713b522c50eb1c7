import * as cdk8s from 'cdk8s';
import { IConstruct, Node } from 'constructs';
import * as library from '../..';
import { run } from './code/run';
import { Given } from './given';
import { Program } from './program';

/**
 * Builds the app with the real library, and notes what its synth would say at the input that is to blame. It writes no
 * file.
 */
export function tryProgram(program: Program): void {
  const scope: Record<string, unknown> = { ...cdk8s, ...library };
  const lines = program.paragraphs.flat();
  const origins = new Map<string, Given>();
  let current = lines.find(({ from }) => from)?.from;
  const first = current;
  try {
    for (const { variable, value, from } of lines) {
      current = from ?? first;
      const result = run(value, scope);
      if (variable) scope[variable] = result;
      const node = (result as Partial<IConstruct> | undefined)?.node;
      if (from && node instanceof Node) origins.set(node.path, from);
    }
    current = first;
    for (const { place, severity, id, message, fix } of library.Findings.of(scope.app as cdk8s.App).list()) {
      const from = origins.get(place.split('/').slice(0, 2).join('/')) ?? first;
      from?.note(
        severity === library.FindingSeverity.ERROR ? 'error' : 'warning',
        `[${place}] ${id}: ${message}; ${fix}`,
      );
    }
  } catch (error) {
    current?.note('error', `the app cannot be built: ${(error as Error).message}`);
  }
}
