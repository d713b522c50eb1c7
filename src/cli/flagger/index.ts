// `cdk8s-mesh import`: turns Flagger's objects into a cdk8s app, and lists all that is lost or changed on the way.
import { Command } from 'commander';
import { quote } from '../../core/findings';
import { markFailed, UsageError } from '../exit';
import { readInput } from '../input';
import { print, safe, warn } from '../terminal';
import { Canary, readCanary } from './canary';
import { Props } from './expression';
import { InputObject, InputObjects, Note, Origin } from './input';
import { printProgram } from './print';
import { Program } from './program';
import { addRoute } from './route';
import { addService } from './service';

const EXAMPLES = `
The app goes to standard output. Standard error lists what was dropped, what behaves otherwise and what is left to do.
It exits 1 if a Canary was left out or the app does not synthesize.

Examples:
  cdk8s-mesh import deploy/ > main.ts
  kubectl get canaries,metrictemplates,deployments,hpa,virtualservices -o yaml | cdk8s-mesh import - > main.ts`;

export function addImportCommand(program: Command): void {
  program
    .command('import')
    .description("turn Flagger's Canary objects into a cdk8s app in TypeScript")
    .argument('[path...]', 'files or folders, or - for standard input')
    .option('--provider <name>', "Flagger's -mesh-provider, for a Canary that names none")
    .addHelpText('after', EXAMPLES)
    .action(importFiles);
}

async function importFiles(paths: string[], { provider }: { provider?: string }): Promise<void> {
  const origins = (await readInput(paths)).map((object) => ({
    manifest: object.manifest as unknown as Props,
    file: object.file,
    lineOf: object.lineOf.bind(object),
  }));
  const { program, notes } = convert(origins, provider);
  // No other command needs the library, which is slow to load.
  if (program) (await import('./dry-run.js')).dryRun(program);

  const inOrder = (a: Note, b: Note) => a.file.localeCompare(b.file, 'en') || a.line - b.line;
  const lines = notes
    .sort(inOrder)
    .map(({ file, line, kind, field, message }) => safe(`${file}:${line}: ${kind}: ${field}: ${message}`));
  for (const line of new Set(lines)) warn(line);
  if (!program) {
    const kinds = new Set(origins.map(({ manifest }) => `${quote(manifest.kind)} of ${quote(manifest.apiVersion)}`));
    throw new UsageError(
      `no complete Canary of flagger.app was found; the input holds ${[...kinds].join(', ') || 'no object'}`,
    );
  }
  print(printProgram(program.finished()).trimEnd());
  if (notes.some(({ kind }) => kind === 'error')) markFailed();
}

const GENERATED_KINDS = ['Service', 'VirtualService', 'HTTPRoute', 'TrafficSplit'];

/**
 * Flagger's objects as an app, and all that there is to say about them. Without a Canary that can be used, there is no
 * app.
 */
function convert(origins: readonly Origin[], provider?: string): { program?: Program; notes: Note[] } {
  const notes: Note[] = [];
  const objects = new InputObjects(origins, notes);
  const canaries: Canary[] = [];
  for (const object of objects.ofKind('flagger.app', 'Canary')) {
    const canary = readCanary(object, provider);
    const duplicate =
      canary &&
      canaries.find(
        ({ namespace, target, serviceName }) =>
          namespace === canary.namespace && (target === canary.target || serviceName === canary.serviceName),
      );
    if (duplicate) {
      object.root.drop(
        `it is left out, because the Canary in ${duplicate.object.root.origin.file} has the same Deployment or Service`,
        'error',
      );
    } else if (canary) {
      canaries.push(canary);
    }
  }
  if (canaries.length === 0) return { notes };

  const routes = objects
    .ofKind('networking.istio.io', 'VirtualService')
    .filter((object) => !generatingCanary(object, canaries));
  const program = new Program([...canaries, ...routes].map(({ namespace }) => namespace));
  const services = canaries.map((canary) => addService(canary, objects, program));
  for (const route of routes) addRoute(route, services, program, notes);

  for (const object of objects.all) {
    const source = generatingCanary(object, canaries);
    if (object.claimed) object.root.dropUnused();
    else if (source) {
      object.root.drop(`Flagger writes it from Canary ${quote(source.object.name)}, which is imported in its place`);
    } else object.root.drop('no imported Canary uses it; keep applying it as before');
  }
  return { program, notes };
}

/** The Canary from which Flagger makes or overwrites an object. */
function generatingCanary(
  { kind, name, namespace, ownedByCanary }: InputObject,
  canaries: readonly Canary[],
): Canary | undefined {
  return canaries
    .filter((canary) => canary.namespace === namespace)
    .find(({ serviceName, target }) => {
      if (name === serviceName) return GENERATED_KINDS.includes(kind);
      const copies = [`${serviceName}-primary`, `${serviceName}-canary`, `${target}-primary`];
      return copies.includes(name) && (ownedByCanary || kind !== 'VirtualService');
    });
}
