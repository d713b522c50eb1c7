// Checks that the members of a group with lanes can keep to them, and has the router write the lanes into each route.
import { quote } from '../core/findings';
import { Entry, Manifest } from '../core/manifests';
import { routerOf } from '../routers';
import { LaneCaller } from '../routers/common/route';
import { Router } from '../routers/router';
import { Callee, isSet, Service } from '../routers/traffic/model';
import { serviceKey } from '../routers/traffic/names';
import { Report, ReportAt } from '../routers/traffic/problems';
import { layerOf } from '../routers/traffic/protocols';
import { FindService } from '../routers/traffic/renderer';
import { Group, Member } from './groups';
import { Adopted } from './routes/adoption';

/** By the `namespace/name` of a member's canary Service, the other members of its group. */
export type Lanes = ReadonlyMap<string, readonly LaneCaller[]>;

/** What keeps a pod from having a sidecar, as a label or an annotation of its template. */
const WITHOUT_SIDECAR = [
  ['sidecar.istio.io/inject', 'false'],
  ['istio.io/dataplane-mode', 'ambient'],
];

export function resolveLanes(groups: readonly Group[], find: FindService, reportAt: ReportAt): Lanes {
  const lanes = new Map<string, LaneCaller[]>();
  for (const { members } of groups.filter(({ spec }) => spec.lanes && spec.members.length > 1)) {
    const callers = members.map((member) => callerOf(member, reportAt(member.owner)));
    for (const [i, member] of members.entries()) {
      const service = find(member);
      if (service?.owner !== member.owner) continue;
      checkCallee(service, reportAt(member.owner));
      const others = callers.filter(({ labels }, j) => j !== i && isSet(labels));
      if (service.canary) lanes.set(serviceKey({ ...member, name: service.canary }), others);
    }
  }
  return lanes;
}

/** A selector cannot change, so it finds the pods of both revisions whatever a commit does to their other labels. */
function callerOf({ name, namespace, deployment }: Member, report: Report): LaneCaller {
  const { selector, template } = deployment.spec ?? {};
  if (!isSet(selector?.matchLabels)) {
    report(
      'invalid-selector',
      selector,
      "lanes know a member's pods by the matchLabels of its Deployment's selector, and this one has none",
      'select the pods by matchLabels',
    );
  }
  const marks = { ...template?.metadata?.annotations, ...template?.metadata?.labels };
  for (const [key, value] of WITHOUT_SIDECAR.filter(([one, refusal]) => marks[one] === refusal)) {
    report(
      'invalid-group',
      key,
      `its pods have ${quote(`${key}: ${value}`)}, and without a sidecar their calls keep to no lane`,
      'give the pods a sidecar, or leave out lanes',
    );
  }
  return { name, namespace, labels: selector?.matchLabels ?? {} };
}

/** A mesh that has no lanes at all is reported with the other features. */
function checkCallee({ mesh, ports, release }: Service, report: Report): void {
  if (mesh.kind !== 'istio') return;
  if (mesh.telemetry === 'IstioWaypoint') {
    report(
      'unsupported-feature',
      'lanes',
      'lanes route by who is calling, which a waypoint does not',
      'leave out lanes, or use sidecars',
    );
  }
  if (release?.withinMaxSurge) {
    report(
      'invalid-group',
      'withinMaxSurge',
      'withinMaxSurge replaces the pods in batches, but lanes need the old pods until their callers have gone',
      'set withinMaxSurge to false on this service, or leave out lanes',
    );
  }
  for (const { name, port } of ports.filter(({ role }) => role === 'unsplit')) {
    report(
      'unsplit-lane-port',
      port,
      `port ${port} (${name}) is not split, so the canaries of the other members would reach the stable pods on it`,
      'split the port, or acknowledge this if no member calls it',
    );
  }
}

export function withLanes(route: Manifest, router: Router | undefined, lanes: Lanes, report: Report): Manifest {
  if (lanes.size === 0 || !router?.withLanes) return route;
  // An app that states no namespace is in "default" if its own route calls it so.
  const callersOf = (service: string) => lanes.get(service) ?? lanes.get(service.replace(/^default\//, '/')) ?? [];
  return router.withLanes(route, callersOf, report);
}

/** An adopted route of an API without lanes would take the members' calls past them. */
export function adoptedWithLanes(adopted: Adopted, lanes: Lanes, find: FindService, report: Report): Manifest {
  const { manifest, claimed, paired } = adopted;
  const router = routerOf(manifest.kind);
  const hasLanes = ({ namespace, canary = '' }: Callee) => lanes.has(serviceKey({ namespace, name: canary }));
  const member = paired.find(hasLanes);
  if (member && claimed.length > 0 && !router.withLanes) {
    report(
      'unsupported-feature',
      'lanes',
      `${quote(member.name)} is in a group with lanes, which a ${manifest.kind} cannot express`,
      'write the route as a VirtualService or a MeshRoute',
    );
  }
  const replaced = router.withLanes ? claimed.flatMap(({ service }) => find(service) ?? []) : [];
  for (const service of replaced.filter(hasLanes)) checkPortsRouted(service, manifest, router, report);
  return withLanes(manifest, router, lanes, report);
}

/** The route replaces the service's own, and a port without a rule leads to the stable Service. */
function checkPortsRouted({ name, canary, ports }: Service, route: Manifest, router: Router, report: Report): void {
  const { rules } = router.parse(new Entry('', route.kind, route));
  for (const { port, protocol } of ports.filter(({ role }) => role === 'split')) {
    const isRouted = rules
      .filter(({ layer }) => (layer === 'http') === (layerOf(protocol) === 'http'))
      .flatMap(({ backends }) => backends)
      .some((to) => to.service.endsWith(`/${canary}`) && (to.port ?? port) === port);
    if (isRouted) continue;
    report(
      'unsplit-lane-port',
      port,
      `no rule leads to port ${port} of ${quote(name)}, so the canaries of the other members would reach its ` +
        'stable pods there',
      'add a rule for the port, or acknowledge this if no member calls it',
    );
  }
}
