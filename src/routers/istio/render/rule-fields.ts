// The matches and the actions of a VirtualService's rule.
import {
  VirtualServiceSpecHttp as HttpRule,
  VirtualServiceSpecHttpHeadersRequest as Operations,
  VirtualServiceSpecHttpMatch as HttpMatch,
  VirtualServiceSpecHttpMatchUri as StringMatch,
} from '../../../../imports/networking.istio.io';
import { Actions, cookieRegex, HeaderChanges, pathText, ValueMatch } from '../../traffic/http';
import { isSet, Row } from '../../traffic/model';
import { duration, mapEntries, mapValues } from './values';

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

export function actionsOf(actions: Actions = {}): HttpRule {
  const { rewritePath, rewriteHost, redirect, directResponse, requestHeaders, responseHeaders, cors, delay, abort } =
    actions;
  const rewrite = { uri: rewritePath, authority: rewriteHost };
  const headers = { request: operations(requestHeaders), response: operations(responseHeaders) };
  return {
    rewrite: isSet(rewrite) ? rewrite : undefined,
    redirect: redirect && {
      scheme: redirect.scheme,
      authority: redirect.host,
      port: redirect.port,
      uri: redirect.path,
      redirectCode: redirect.status,
    },
    directResponse: directResponse && {
      status: directResponse.status,
      body: directResponse.body ? { string: directResponse.body } : undefined,
    },
    headers: isSet(headers) ? headers : undefined,
    corsPolicy: cors && {
      allowOrigins: cors.allowOrigins.map((origin) => ('value' in origin ? stringMatch(origin) : { regex: '.*' })),
      allowMethods: cors.allowMethods?.slice(),
      allowHeaders: cors.allowHeaders?.slice(),
      exposeHeaders: cors.exposeHeaders?.slice(),
      allowCredentials: cors.allowCredentials,
      maxAge: duration(cors.maxAge),
    },
    // Without a percentage a fault never fires, so it is always written.
    fault: (delay ?? abort) && {
      delay: delay && { fixedDelay: duration(delay.duration), percentage: { value: delay.percent } },
      abort: abort && { httpStatus: abort.status, grpcStatus: abort.grpcStatus, percentage: { value: abort.percent } },
    },
  };
}

function operations(changes: HeaderChanges | undefined): Operations | undefined {
  if (!changes || !isSet(changes)) return undefined;
  // To Envoy a single % opens a variable.
  const literal = (value: string) => value.replaceAll('%', '%%');
  return {
    set: mapValues(changes.set, literal),
    add: mapValues(changes.add, literal),
    remove: changes.remove?.slice(),
  };
}
