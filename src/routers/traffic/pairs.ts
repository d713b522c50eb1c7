// A row's backends as the weighted list that a mesh is given, in which each canary follows its stable Service.
import { cookieValue } from '../../release/affinity';
import { GROUP, ROLE_HEADER, ROUTE_LABEL } from '../../release/api/names';
import { Actions } from './http';
import { Address, Affinity, Backend, Labels, Row } from './model';
import { digest } from './names';

/** One entry of a mesh's weighted list. `service` is the backend's own name, or its canary's. */
export interface Weighted {
  readonly backend: Backend;
  readonly service: string;
  readonly weight: number;
  readonly actions?: Pick<Actions, 'requestHeaders' | 'responseHeaders'>;
}

export function holdsPair({ backends }: Row): boolean {
  return backends.some(({ canary }) => canary);
}

/** The labels of a route with these rows, if it holds a pair. */
export function routeLabels(rows: readonly Row[]): Labels | undefined {
  const paired = rows.filter(holdsPair);
  return paired.length > 0
    ? steppedLabels(paired.map(({ backends }) => backends.map(({ share }) => share)))
    : undefined;
}

/**
 * The label by which the controller finds a route. A GitOps tool that ignores the weights of pairs would miss an edit
 * of how a rule divides its traffic among services, so a second label holds a digest of those shares.
 */
export function steppedLabels(shares: readonly (readonly unknown[])[]): Labels {
  const divided = shares.filter((rule) => rule.length > 1);
  return { [ROUTE_LABEL]: 'true', ...(divided.length > 0 && { [`${GROUP}/shares`]: `of-${digest(divided)}` }) };
}

/**
 * The controller moves weight within a pair and keeps its sum. Beside a pair all shares are in hundredths, so each
 * percent is whole.
 */
export function weighted(row: Row): Weighted[] {
  const scale = holdsPair(row) ? 100 : 1;
  return row.backends.flatMap((backend) => {
    const stable = { backend, service: backend.service.name, weight: backend.share * scale };
    // A lone destination takes all traffic whatever its weight, so the pair is never collapsed.
    return backend.canary ? pairOf(stable, backend.canary) : [stable];
  });
}

function pairOf(stable: Weighted, canaryService: string): Weighted[] {
  const { backend } = stable;
  const { role, service } = backend;
  const affinity = backend.audience?.affinity;
  const canary = {
    backend,
    service: canaryService,
    weight: 0,
    actions: role && { requestHeaders: { set: { [ROLE_HEADER]: role } } },
  };
  if (role !== 'new-users' || !affinity) return [stable, canary];
  const withCookie = (half: Weighted, side: 'stable' | 'canary'): Weighted => ({
    ...half,
    weight: 0,
    actions: { ...half.actions, responseHeaders: { add: { 'set-cookie': setCookie(affinity, service, side) } } },
  });
  // The plain destination holds the share at rest, so that no cookie is handed out then.
  return [stable, withCookie(stable, 'stable'), withCookie(canary, 'canary')];
}

/** Services that share a strategy may share a host too, and must not overwrite each other's cookie. */
export function cookieName({ cookiePrefix }: Affinity, { name, namespace }: Address): string {
  return [cookiePrefix, name, namespace].filter(Boolean).join('.');
}

/** The value of a Set-Cookie header. */
export function setCookie(affinity: Affinity, service: Address, side: 'stable' | 'canary'): string {
  const { maxAgeSeconds, domain, secure } = affinity;
  const attributes = [
    `Max-Age=${maxAgeSeconds}`,
    'Path=/',
    domain && `Domain=${domain}`,
    'HttpOnly',
    secure && 'Secure',
  ];
  return [`${cookieName(affinity, service)}=${cookieValue(side)}`, ...attributes].filter(Boolean).join('; ');
}
