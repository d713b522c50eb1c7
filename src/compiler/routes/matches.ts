import { pathText } from '../../routers/traffic/http';
import { Row } from '../../routers/traffic/model';
import { RuleIntent } from '../intent';
import { MAX_COOKIES } from './check-rule';

/** One way to match a rule, with the rewrite that suits it. */
export interface Alternative {
  readonly match: Row['match'];
  readonly rewritePath?: string;
}

export function alternativesOf(rule: RuleIntent): Alternative[] {
  const { port, sniHosts, callers = [undefined], paths = [undefined], methods = [undefined] } = rule;
  const headers = recordOf(Object.entries(rule.headers ?? {}).map(([name, match]) => [name.toLowerCase(), match]));
  const cookies = recordOf(Object.entries(rule.cookies ?? {}).slice(0, MAX_COOKIES));
  const query = recordOf(Object.entries(rule.query ?? {}));
  return callers.flatMap((caller) =>
    paths.flatMap((path) =>
      methods.flatMap((method) =>
        joinedBySlash({ port, caller, sniHosts, path, method, headers, cookies, query }, rule.actions.rewritePath),
      ),
    ),
  );
}

/**
 * Proxies swap a prefix letter for letter, which would make `//a` of `/rest/a` (`/rest` to `/`) or `/v2a` (`/rest/` to
 * `/v2`).
 */
function joinedBySlash(match: Row['match'], rewritePath: string | undefined): Alternative[] {
  const { kind, value } = pathText(match.path ?? { kind: 'prefix', value: '/' });
  if (rewritePath === undefined || kind !== 'prefix' || value.endsWith('/') === rewritePath.endsWith('/')) {
    return [{ match, rewritePath }];
  }
  if (value.endsWith('/')) return [{ match, rewritePath: `${rewritePath}/` }];
  return [
    { match: { ...match, path: { kind, value: `${value}/` } }, rewritePath },
    { match, rewritePath },
  ];
}

function recordOf<T>(entries: [string, T][]): Record<string, T> | undefined {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
