// Reads the value of a check from a JSON endpoint.
import { withWindow } from '../../analysis/variables';
import type { Sources } from '../query-runner';
import type { Outbound } from '../outbound/outbound';

export function jsonSource(outbound: Outbound): Sources['json'] {
  return async ({ url, pointer, since }, now, namespace) => {
    const address = { namespace, url: withWindow(url, now - since) };
    const { code, body, secrets } = await outbound.read(address, { headers: { accept: 'application/json' } });
    if (code < 200 || code > 299) throw new Error(`the endpoint answered HTTP ${code}`);
    const values = valuesAt(body, pointer);
    // The value goes into the status, where anyone who may read the release would see it.
    if (values.some((value) => secrets.some((secret) => `${value}`.includes(secret)))) {
      throw new Error('the value holds a credential');
    }
    return { values };
  };
}

/**
 * A value that is absent or null is no data. No error quotes the reply, which status would show to whoever wrote the
 * release.
 */
export function valuesAt(body: string, pointer: string): (number | string)[] {
  const keys = pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  let value = parse(body);
  for (const key of keys) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return [];
    value = (value as Record<string, unknown>)[key];
  }
  if (value === null) return [];
  if (typeof value === 'object') throw new Error('the pointer leads to an object or a list, not to a value');
  return [typeof value === 'number' ? value : String(value)];
}

function parse(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    throw new Error('the endpoint answered with something that is not JSON');
  }
}
