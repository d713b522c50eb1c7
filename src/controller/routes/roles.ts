import { isStamped } from '../../release/affinity';
import { type Destination, ROLES } from '../../release/observed';

/** What the value of a destination's role header says of it. `path` points to its rule. */
export function roleIn(rule: unknown, path: string, header: string | undefined): Pick<Destination, 'role' | 'cookies'> {
  const role = ROLES.find((known) => known === header);
  if (!role) return {};
  return role === 'testers' ? { role } : { role, cookies: cookiesIn(rule, path) };
}

function cookiesIn(value: unknown, path: string): NonNullable<Destination['cookies']> {
  if (typeof value === 'string') return isStamped(value) ? [{ path, text: value }] : [];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    cookiesIn(member, `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`),
  );
}
