// A conformance probe, sent through real Envoy.
import type { Envoy } from '../../cluster';
import { landingOf, type Probe, requestOf, sharesOf, type Site } from '../../conformance/case';
import { send } from '../property/requests';

const SAMPLES = 200;

export interface Door {
  readonly envoy: Envoy;
  /** Where it listens, if not on the port that the request is for. */
  readonly port?: number;
}

function sendProbe(probe: Probe, site: Site, { envoy, port }: Door) {
  const request = requestOf(probe, site);
  return send(envoy, {
    path: '/',
    ...request,
    port: port ?? request.port,
    headers: { ...request.headers, 'x-echo': '1' },
  });
}

function landing(cluster: unknown, site: Site): string {
  const [, port, subset, host = ''] = String(cluster).split('|');
  return landingOf({ host, subset, port }, site);
}

const joined = (headers = {}) =>
  Object.fromEntries(Object.entries(headers).map(([name, values]) => [name, String(values)]));

/** Sends one request, and checks all that an answer can show. */
export async function expectAnswer(probe: Probe, site: Site, door: Door): Promise<void> {
  const { status, headers, body, cluster } = await sendProbe(probe, site, door);
  const {
    fault,
    timeoutMillis,
    retries: _retries,
    mirrors: _mirrors,
    destinations: _destinations,
    ...visible
  } = probe.and ?? {};
  const forwarded = probe.lands && !fault;
  const echo = forwarded && status === 200 ? JSON.parse(body) : {};
  const received = joined(echo.headers);
  const answer = { status, body, location: headers.location?.[0], responseHeaders: joined(headers) };
  const seen = { ...answer, path: echo.path, authority: received.host, headers: received };
  expect(seen).toMatchObject({ status: fault?.httpStatus ?? 200, ...visible });
  if (forwarded) expect(Object.keys(sharesOf(probe))).toContain(landing(cluster, site));
  if (timeoutMillis) expect(received['x-envoy-expected-rq-timeout-ms']).toBe(String(timeoutMillis));
}

/** Each share must be within five standard deviations of its weight. */
export async function expectShares(probe: Probe, site: Site, door: Door): Promise<void> {
  const shares = Object.entries(sharesOf(probe));
  if (shares.length < 2) return;
  const landings: string[] = [];
  for (let i = 0; i < SAMPLES; i++) landings.push(landing((await sendProbe(probe, site, door)).cluster, site));
  for (const [name, percent] of shares) {
    const mean = (SAMPLES * percent) / 100;
    expect(Math.abs(landings.filter((each) => each === name).length - mean)).toBeLessThan(
      5 * Math.sqrt(mean * (1 - percent / 100)),
    );
  }
}
