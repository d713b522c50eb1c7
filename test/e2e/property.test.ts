import { isDeepStrictEqual } from 'node:util';
import { checkManifests, RULES } from '../../src/rules';
import { tracerFor } from '../../src/trace';
import { clusterSuite } from '../cluster/suite';
import { constructedSet } from './property/constructs';
import { handwritten } from './property/handwritten';
import { mutate } from './property/mutate';
import { clusterOf, compare, requestFor, send } from './property/requests';
import { type RouteSet, sourcesOf } from './property/route-set';
import { create, settle, startProxies, worldIn } from './property/stage';
import { randomFor } from './property/words';

const SEED = Number(process.env.CDK8S_MESH_SEED ?? 1);
const SETS = { constructed: 20, handwritten: 12 };
const REQUESTS_PER_SET = 120;
const MUTANTS = 3000;

const scenario = clusterSuite({ slowIstiod: false });
const seedOf = (id: number) => SEED * 100_000 + id * 10;
const range = (from: number, length: number) => Array.from({ length }, (_, i) => from + i);
const isIstio = ({ apiVersion }) => apiVersion.startsWith('networking.istio.io/');

scenario(`istiod accepts whatever synthesizes, and Envoy does what the trace said (seed ${SEED})`, async (t) => {
  const world = worldIn(t.namespace);
  const proxies = await startProxies(t, world);
  const constructed = range(0, SETS.constructed).map((id) => constructedSet(id, seedOf(id), world));
  const objections: string[] = [];
  const sets: RouteSet[] = [];
  for (const set of constructed) {
    const refusals = (
      await Promise.all(set.objects.filter(isIstio).map((object) => t.cluster.istiod.objection(object)))
    ).filter(Boolean);
    if (refusals.length > 0) objections.push(`set ${set.id}: ${refusals}`);
    else sets.push(set);
  }

  await create(
    t,
    sets.flatMap(({ objects }) => objects),
  );
  for (const id of range(SETS.constructed, SETS.handwritten)) {
    // Among rivals the older wins, so the trace reads the creation times.
    const objects = await create(t, handwritten(id, seedOf(id), world));
    sets.push({ id, objects, trace: tracerFor(sourcesOf(objects)) });
  }
  const clusters = await settle(t, world, proxies);

  const disagreements: object[] = [];
  const outcomes: Record<string, number> = {};
  const heaviest = { hits: 0, mean: 0, variance: 0, requests: 0 };
  await Promise.all(
    sets.map(async (set) => {
      const random = randomFor(seedOf(set.id) + 2);
      for (const i of range(0, REQUESTS_PER_SET).map((n) =>
        n % 3 === 0 ? 0 : random.integer(1, proxies.length - 1),
      )) {
        const request = requestFor(set.id, proxies[i], world, random);
        const trace = set.trace(request);
        const reply = await send(proxies[i].envoy, request);
        const [foretold, seen] = compare(request, trace, reply, clusters[i]);
        if (!isDeepStrictEqual(foretold, seen)) {
          disagreements.push({ request, rule: trace.rule ?? trace.reason, foretold, seen });
        }
        outcomes[trace.outcome] = (outcomes[trace.outcome] ?? 0) + 1;

        if (trace.destinations.length < 2 || trace.fault) continue;
        const top = clusterOf(trace.destinations.reduce((a, b) => (b.weight > a.weight ? b : a)));
        const shares = trace.destinations.filter((destination) => clusterOf(destination) === top);
        if (shares[0].problem) continue;
        const p = shares.reduce((sum, { weight }) => sum + weight, 0) / 100;
        heaviest.requests += 1;
        heaviest.hits += Number(reply.cluster === top);
        heaviest.mean += p;
        heaviest.variance += p * (1 - p);
      }
    }),
  );

  const refused = constructed.reduce((sum, set) => sum + set.refused, 0);
  console.info(JSON.stringify({ outcomes, refused, heaviest }));
  const first = disagreements.slice(0, 12).map((each) => JSON.stringify(each));
  expect({ objections, disagreements: disagreements.length, first }).toEqual({
    objections: [],
    disagreements: 0,
    first: [],
  });
  expect(Math.abs(heaviest.hits - heaviest.mean)).toBeLessThan(5 * Math.sqrt(heaviest.variance));
  // A generator that has gone dull would agree with anything.
  for (const outcome of ['forward', 'redirect', 'respond', 'no-route', 'passthrough']) {
    expect(outcomes[outcome]).toBeGreaterThan(10);
  }
  expect(heaviest.requests).toBeGreaterThan(100);
});

// The scenario above computes for seconds on end, which would count against the time limit of these calls.
scenario.alone(`istiod rejects whatever the rules say that it rejects (seed ${SEED})`, async (t) => {
  const world = worldIn(t.namespace);
  const random = randomFor(SEED);
  const originals = range(0, 8)
    .flatMap((id) => [...constructedSet(id, seedOf(id) + 5, world).objects, ...handwritten(id, seedOf(id) + 5, world)])
    .filter(isIstio);
  const rejections = new Set(RULES.filter(({ rejectedByIstio }) => rejectedByIstio).map(({ id }) => id));

  const fired = new Set<string>();
  const wronged: string[] = [];
  const missed: string[] = [];
  let invalid = 0;
  for (const mutant of range(0, MUTANTS).map(() => mutate(random.pick(originals), random))) {
    const findings = checkManifests(sourcesOf([mutant.object])).filter(({ id }) => rejections.has(id));
    const objection = await t.cluster.istiod.objection(mutant.object);
    if (findings.length > 0 && !objection) wronged.push(`${mutant.change}: ${findings[0].id}: ${findings[0].message}`);
    if (findings.length === 0 && objection) missed.push(`${mutant.change}: ${objection}`);
    findings.forEach(({ id }) => fired.add(id));
    invalid += Number(findings.length > 0);
  }

  console.info(JSON.stringify({ invalid, fired: [...fired] }));
  expect({ wronged: wronged.slice(0, 20), missed: missed.slice(0, 20) }).toEqual({ wronged: [], missed: [] });
  expect(invalid).toBeGreaterThan(MUTANTS / 10);
  expect(fired.size).toBeGreaterThan(10);
});
