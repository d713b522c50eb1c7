import { isAuthority } from '../../../core/headers';
import { Field } from '../../../core/manifests';
import { textMap } from '../../../trace/fields';
import { Headers } from '../../../trace/model';

/**
 * Envoy removes, then sets, then adds, and skips an empty value. `%%` is a percent sign; a variable is left as it is
 * written.
 */
export function changed(start: ReadonlyMap<string, string>, operations: readonly Field[]): Headers {
  const headers = new Map(start);
  const values = (verb: string) =>
    operations
      .flatMap((operation) => Object.entries(textMap(operation.at(verb))))
      .filter(([name, value]) => value !== '' && !isAuthority(name))
      .map(([name, value]) => [name.toLowerCase(), value.replaceAll('%%', '%')]);
  for (const name of operations.flatMap((operation) => operation.at('remove').texts)) {
    headers.delete(name.toLowerCase());
  }
  for (const [name, value] of values('set')) headers.set(name, value);
  for (const [name, value] of values('add')) {
    headers.set(name, headers.has(name) ? `${headers.get(name)},${value}` : value);
  }
  return Object.fromEntries(headers);
}

/** Istio turns a change of the Host header into a rewrite. */
export function authorityIn(headers: Field): string | undefined {
  return ['set', 'add']
    .flatMap((verb) => Object.entries(textMap(headers.at('request', verb))))
    .find(([name]) => isAuthority(name))?.[1];
}
