// The rules that speak for Istio's webhook must give its verdict, neither stricter nor laxer.
import { RULES } from '../../src/rules';
import { clusterSuite } from '../cluster/suite';
import { ACCEPTED } from '../rules/cases/accepted';
import { check } from '../rules/cases/manifests';
import { REJECTED } from '../rules/cases/rejected';

const scenario = clusterSuite();

const ISTIOS = RULES.filter(({ rejectedByIstio }) => rejectedByIstio).map(({ id }) => id);
const MANIFESTS = Object.values({ ...REJECTED, ...ACCEPTED })
  .flatMap(({ faulty, sound }) => [...faulty, ...sound].flat())
  .filter(({ kind }) => ['VirtualService', 'DestinationRule', 'ServiceEntry'].includes(kind));

scenario('istiod refuses exactly the manifests that the rules say it refuses', async (t) => {
  const disagreements: object[] = [];
  let refused = 0;
  for (const manifest of MANIFESTS) {
    const istiod = await t.cluster.istiod.objection(manifest);
    const ours = check(manifest)
      .filter(({ id }) => ISTIOS.includes(id))
      .map(({ message }) => message);
    if (istiod) refused++;
    if (Boolean(istiod) === ours.length > 0) continue;
    disagreements.push({ spec: JSON.stringify(manifest.spec).slice(0, 300), istiod, ours });
  }
  expect(disagreements).toEqual([]);
  expect(refused).toBe(Object.values(REJECTED).flatMap(({ faulty }) => faulty).length);
});
