import {
  VirtualServiceSpecHttpMatch as HttpMatch,
  VirtualServiceSpecHttpMatchUri as StringMatch,
} from '../../../../imports/networking.istio.io';
import { cookieRegex, pathText, ValueMatch } from '../../traffic/http';
import { isSet, Row } from '../../traffic/model';
import { mapEntries, mapValues } from './values';

/** `gateways` is never written here, because Istio then ignores the source selectors. */
export function connectionMatch({
  port,
  caller,
}: Row['match']): Pick<HttpMatch, 'port' | 'sourceNamespace' | 'sourceLabels'> {
  return { port, sourceNamespace: caller?.namespace, sourceLabels: isSet(caller?.labels) ? caller?.labels : undefined };
}

export function httpMatch(match: Row['match']): HttpMatch {
  const { path, method, headers, cookies, query } = match;
  const all: [string, ValueMatch][] = headers ? Object.entries(headers) : [];
  if (cookies) all.push(['cookie', { kind: 'regex', value: cookieRegex(cookies) }]);
  const those = (absent: boolean) =>
    mapEntries(
      all.filter(([, { kind }]) => (kind === 'absent') === absent),
      stringMatch,
    );
  return {
    uri: path && stringMatch(pathText(path)),
    method: method === undefined ? undefined : { exact: method },
    headers: those(false),
    withoutHeaders: those(true),
    queryParams: mapValues(query, stringMatch),
    ...connectionMatch(match),
  };
}

/** An empty match asks only whether there is a value. */
export function stringMatch(match: ValueMatch): StringMatch {
  return 'value' in match ? { [match.kind]: match.value } : {};
}
