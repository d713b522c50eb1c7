import {
  VirtualServiceSpecHttp as HttpRule,
  VirtualServiceSpecHttpHeadersRequest as Operations,
} from '../../../../imports/networking.istio.io';
import { Actions, HeaderChanges } from '../../traffic/http';
import { isSet } from '../../traffic/model';
import { stringMatch } from './match';
import { duration, mapValues } from './values';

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
