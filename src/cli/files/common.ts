// What the commands on files share.
import { Command, Option } from 'commander';
import { FieldPath, quote } from '../../core/findings';
import { appliedTo, CLUSTER_ANNOTATION, clusterNames } from '../../rules/clusters';
import { UsageError } from '../exit';
import { InputObject, readInput } from '../input';

/** The first format is the default. */
export function fileCommand(
  program: Command,
  name: string,
  formats: readonly string[],
  examples: readonly string[],
): Command {
  return program
    .command(name)
    .argument('[path...]', 'files or folders of manifests; with none, or with -, standard input')
    .addOption(new Option('-o, --output <format>', 'what to write').choices(formats).default(formats[0]))
    .addHelpText('after', ['', 'Examples:', ...examples.map((example) => `  ${example}`)].join('\n'));
}

/** No objects at all is an error, so that a pipeline whose first half failed does not pass. */
export async function readObjects(paths: readonly string[]): Promise<InputObject[]> {
  const objects = await readInput(paths);
  if (objects.length > 0) return objects;
  const where = paths.length > 0 ? paths.join(', ').replace(/^-$/, '<stdin>') : '<stdin>';
  throw new UsageError(`${where}: no Kubernetes objects; pass manifests in YAML or JSON`);
}

export const clusterOption = (): Option =>
  new Option('--cluster <name>', 'the cluster, where the files are for several (default: the only one)');

/** The objects that are applied to one cluster. */
export async function readCluster(paths: readonly string[], wanted: string | undefined): Promise<InputObject[]> {
  const objects = await readObjects(paths);
  const names = clusterNames(objects).sort();
  const choice = `pass --cluster with one of ${names.map(quote).join(', ')}`;
  if (wanted === undefined && names.length > 1) {
    throw new UsageError(`the files are for ${names.length} clusters; ${choice}`);
  }
  if (wanted !== undefined && !names.includes(wanted)) {
    const fix = names.length > 0 ? choice : `none has the annotation ${CLUSTER_ANNOTATION}, so leave --cluster out`;
    throw new UsageError(`no object is for the cluster ${quote(wanted)}; ${fix}`);
  }
  return appliedTo(wanted ?? names[0], objects);
}

export interface Position {
  readonly file: string;
  readonly line: number;
}

export type Locate = (at: { readonly place: string; readonly field?: FieldPath }) => Position;

/** Finds the field that a finding or a trace points at. */
export function locator(objects: readonly InputObject[]): Locate {
  const byPlace = new Map(objects.map((object) => [object.place, object]));
  return ({ place, field = [] }) => {
    const { file, lineOf } = byPlace.get(place) as InputObject;
    return { file, line: lineOf(field) };
  };
}

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`;
