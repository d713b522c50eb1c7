import { cookieValue } from '../../release/affinity';
import { Address, Affinity } from '../model';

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
