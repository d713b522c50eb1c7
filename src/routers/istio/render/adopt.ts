// Writes canary pairs into a VirtualService that the user wrote.
import { quote } from '../../../core/findings';
import { Manifest } from '../../../core/manifests';
import { Backend } from '../../common/route';
import { addressOf, AdoptionApi, adoptWith } from '../../traffic/adoption';
import { Callee } from '../../traffic/model';
import { Report } from '../../traffic/problems';
import { Adoption, FindCallee } from '../../traffic/renderer';
import { parseVirtualService, VirtualService } from '../parse';

const API: AdoptionApi<VirtualService> = {
  parse: parseVirtualService,
  backendsField: 'route',
  claims: ({ inMesh, hosts }) =>
    inMesh ? hosts.flatMap((host) => addressOf(host) ?? []).map((service) => ({ service })) : [],
  // Without a port of its own, a destination gets the one that the caller dialled.
  portsOf: ({ port }, { matches }) => (port === undefined ? matches.map((match) => match.port) : [port]),
  sharesOf: ({ backends }) => backends.map(({ item }) => item.at('weight').value),
  // A lone destination takes everything, whatever its weight says.
  scaledWeights: ({ backends }) => (backends.length === 1 ? [100] : backends.map(({ weight }) => weight * 100)),
  forCanary: ({ item, at, nameAt }, canary) => ({
    ...(item.value as object),
    // The canary's host is short or full, as the stable one is.
    destination: { ...(at.value as object), host: nameAt.text?.replace(/^[^.]+/, canary) },
  }),
};

export function adoptVirtualService(original: Manifest, find: FindCallee, report: Report): Adoption {
  const canaryServes = (backend: Backend, service: Callee) => canaryHasSubset(backend, service, report);
  return adoptWith({ ...API, canaryServes }, original, find);
}

/** A subset that holds another Deployment's pods does not lead to this canary. */
function canaryHasSubset({ subset }: Backend, { name, canary, userSubsets }: Callee, report: Report): boolean {
  if (!subset || !userSubsets) return true;
  if (!userSubsets.has(subset)) {
    report(
      'invalid-backend',
      subset,
      `the route names the subset ${quote(subset)} of ${quote(name)}, which no DestinationRule of this app defines ` +
        `for that host, so ${quote(canary)} would lack it and answer 503`,
      `move that DestinationRule into the app, add one for ${quote(canary)} with that subset, ` +
        'or drop the subset from the route',
    );
  }
  return userSubsets.get(subset) === true;
}
