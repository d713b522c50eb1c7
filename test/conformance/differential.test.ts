import { isDeepStrictEqual } from 'node:util';
import { PathMatch, Source, Tracer, ValueMatch } from '../../src';
import { seeded } from '../support/random';
import { type Kit, landingOf, type Probe, requestOf } from './case';
import { appOf, GATEWAY_API, ISTIO } from './meshes';

const SEED = Number(process.env.CDK8S_MESH_SEED ?? 1);
const LISTS = 300;
const REQUESTS = 60;
const site = { namespace: 'shop', suffix: '' };

const PATHS = ['/', '/a', '/a/', '/ab', '/a/b', '/a/b/', '/a/b/c', '/a/bc', '/b', '/b/', '/b/a.png'];
const VALUES = ['1', '12', '2'];

/** The same seed builds the same rules, whatever the mesh. */
function rulesFor(seed: number, atGateway: boolean) {
  return ({ canary, plain, route, exposed, batch }: Kit) => {
    const { chance, pick, integer } = seeded(seed);
    const maybe = <T>(p: number, make: () => T) => (chance(p) ? make() : undefined);
    const value = () =>
      pick([ValueMatch.exact(pick(VALUES)), ValueMatch.prefix('1'), ValueMatch.regex('[12]'), ValueMatch.present()]);
    const path = () =>
      pick([
        PathMatch.exact(pick(PATHS)),
        PathMatch.prefix(pick(PATHS)),
        PathMatch.prefix(pick(['/a/', '/a/b/', '/b/'])),
        PathMatch.regex(pick(['/a.*', '.*\\.png', '/[ab]', '/a/[^/]+'])),
      ]);
    const service = canary();
    const rules = Array.from({ length: integer(1, 4) }, (_, i) => {
      const paths = maybe(0.75, () => Array.from({ length: integer(1, 2) }, path));
      return {
        paths,
        methods: maybe(0.25, () => [pick(['GET', 'POST'])]),
        headers: maybe(0.35, () => ({ [pick(['x-a', 'x-b'])]: value() })),
        query: maybe(0.15, () => ({ q: value() })),
        sources: maybe(atGateway ? 0 : 0.15, () => [Source.inNamespace(batch)]),
        rewritePath: paths && maybe(0.2, () => pick(['/', '/new', '/new/'])),
        backends: [chance(0.2) ? service.backend() : plain(`rule-${i}`).backend()],
      };
    });
    route({ ...(atGateway ? exposed : { service }), rules });
  };
}

function probeFor({ chance, pick }: ReturnType<typeof seeded>, atGateway: boolean): Probe {
  return {
    from: atGateway ? 'gateway' : pick(['batch', undefined] as const),
    method: pick(['GET', 'POST']),
    path: pick(PATHS) + (chance(0.4) ? `?q=${pick(VALUES)}` : ''),
    headers: Object.fromEntries(['x-a', 'x-b'].filter(() => chance(0.6)).map((name) => [name, pick(VALUES)])),
  };
}

test(`rules that synthesize on Gateway API route as they do on Istio (seed ${SEED})`, () => {
  const disagreements: object[] = [];
  const refusals = new Set<string>();
  let compared = 0;
  for (let seed = SEED * 100_000; seed < SEED * 100_000 + LISTS; seed++) {
    const atGateway = seed % 2 === 0;
    const [istio, gatewayApi] = [ISTIO, GATEWAY_API].map((mesh) => appOf(mesh, rulesFor(seed, atGateway), site));
    if (istio.errors.length > 0) continue;
    for (const { id } of gatewayApi.errors) refusals.add(id);
    if (gatewayApi.errors.length > 0) continue;
    compared += 1;
    const tracers = [istio, gatewayApi].map(({ chart }) => Tracer.of(chart));
    const random = seeded(seed + LISTS);
    for (let i = 0; i < REQUESTS; i++) {
      const request = { ...requestOf(probeFor(random, atGateway), site), canaryWeights: { web: 30 } };
      const [expected, seen] = tracers
        .map((tracer) => tracer.trace(request))
        .map(({ status, path, destinations }) => ({
          status,
          path,
          shares: destinations.map((each) => `${landingOf(each, site)}=${each.weight}`),
        }));
      // The one stated difference: a gateway refuses "/a" with 500, not 404, where a rule is for the prefix "/a/".
      if (
        atGateway &&
        expected.status === 404 &&
        seen.status === 500 &&
        PATHS.includes(`${request.path?.split('?')[0]}/`)
      ) {
        continue;
      }
      if (!isDeepStrictEqual(expected, seen)) disagreements.push({ seed, request, expected, seen });
    }
  }
  expect(disagreements.slice(0, 5)).toEqual([]);
  expect([...refusals]).toEqual(['unsupported-feature']);
  expect(compared).toBeGreaterThan(LISTS / 4);
}, 120_000);
