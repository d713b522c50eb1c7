// Examines the CRDs, the controllers, the routes and the injection of proxies. It reads nothing but the facts.
import type { V1Pod } from '@kubernetes/client-node';
import { objectKey } from '../../../kube/resources';
import { CRD_NAME } from '../../../release/api/crd';
import { isWorker } from '../../../release/api/spec';
import { pairsIn } from '../../../release/pairs';
import { groupBy } from '../../../core/manifests';
import { INSTALL_CONTROLLER } from '../access/session';
import { LEAVING_CLASS } from '../leave/plan';
import { duration } from '../text';
import { findBypasses } from './bypasses';
import { compareServices } from './canary-service';
import { type Diagnosis, error, type Finding, ok, unknown, warning } from './diagnosis';
import type { Controller, Facts, DiagnosedRelease } from './facts';
import type { Gap, Surroundings } from './surroundings';

const INJECT =
  'Label the namespace istio-injection=enabled, or annotate it linkerd.io/inject=enabled, and restart the pods. ' +
  'Callers need that too.';

/** Everything but Prometheus. */
export function examine(facts: Facts): Finding[] {
  const under = (check: Finding['check'], found: Diagnosis[]) => found.map((diagnosis) => ({ check, ...diagnosis }));
  const { releases, namespace, surroundings } = facts;
  return [
    ...under('crds', crds(facts)),
    ...under('controller', [...controllers(facts), ...coverage(facts)]),
    ...under(
      'routes',
      releases.filter(usesMesh).flatMap((release) => routes(release, facts)),
    ),
    ...under('access', surroundings ? unread(surroundings) : []),
    ...under('bypasses', surroundings ? findBypasses(surroundings) : []),
    ...under('canary', surroundings ? releases.flatMap((release) => compareServices(release, surroundings)) : []),
    ...under(
      'injection',
      releases.length === 0 && namespace
        ? [namespaceInjection(namespace)]
        : releases.filter(usesMesh).map(podInjection),
    ),
  ];
}

export const watches = ({ settings: { namespaces } }: Controller, namespace: string) =>
  namespaces.length === 0 || namespaces.includes(namespace);
const usesMesh = ({ spec }: DiagnosedRelease) =>
  !isWorker(spec.target) &&
  spec.splitBy !== 'Pods' &&
  spec.steps.some(({ weight, testers, mirror }) => weight > 0 || testers || mirror);

/** The controllers that would take a release. There should be exactly one. */
export function controllersOf(
  { namespace, controllerClass }: Pick<DiagnosedRelease, 'namespace' | 'controllerClass'>,
  facts: Pick<Facts, 'controllers'>,
): Controller[] {
  return (
    facts.controllers?.filter(
      (each) => each.settings.controllerClass === controllerClass && watches(each, namespace),
    ) ?? []
  );
}

/** The controllers that watch the namespace that was asked about, or all of them if none was. */
export function relevantControllers({
  controllers: all = [],
  namespace,
}: Pick<Facts, 'controllers' | 'namespace'>): Controller[] {
  return all.filter((controller) => !namespace || watches(controller, namespace.name));
}

function crds(facts: Facts): Diagnosis[] {
  const kinds = [...new Set(relevantControllers(facts).flatMap(({ settings }) => settings.routeKinds))];
  return [
    facts.hasCrd ? ok(`${CRD_NAME} is installed.`) : error(`${CRD_NAME} is not installed.`, INSTALL_CONTROLLER),
    ...kinds.map((kind) =>
      facts.routeKinds.includes(kind)
        ? ok(`The API of ${kind} is installed.`)
        : warning(
            `The controller steps ${kind}, whose API is not installed.`,
            'Install or upgrade that mesh, or take it out of "meshes" on the CanaryController.',
          ),
    ),
  ];
}

/** What could not be read. */
function unread({ gaps }: Surroundings): Diagnosis[] {
  const place = ({ namespace }: Gap): string => (namespace ? `in namespace ${namespace}` : 'in all namespaces');
  const forbidden = groupBy(
    gaps.filter((gap) => gap.error === undefined),
    place,
  );
  return [
    ...[...forbidden].map(([where, denied]) =>
      unknown(
        `You may not list ${denied
          .map(({ what }) => what)
          .sort()
          .join(', ')} ${where}.`,
        'Ask for that permission.',
      ),
    ),
    ...gaps
      .filter((gap) => gap.error !== undefined)
      .map((gap) =>
        unknown(`${gap.what} cannot be read ${place(gap)}: ${gap.error}.`, 'Ask again once that API answers.'),
      ),
  ];
}

function controllers(facts: Facts): Diagnosis[] {
  if (!facts.controllers) {
    return [
      unknown(
        'You may not read the Deployments and ReplicaSets where it might run.',
        'Name its namespace with --controller-namespace.',
      ),
    ];
  }
  if (facts.controllers.length === 0) return [error('No controller is installed.', INSTALL_CONTROLLER)];
  return relevantControllers(facts).map((controller) => {
    const { namespace, name, available, replicas, lease, settings } = controller;
    const running = `${objectKey(controller)} has ${available} of ${replicas} pods available`;
    if (replicas === 0) return error(`${objectKey(controller)} is scaled to zero.`, INSTALL_CONTROLLER);
    if (available === 0) {
      return error(
        `${running}.`,
        `See why: kubectl describe pods -n ${namespace} -l app.kubernetes.io/name=cdk8s-mesh`,
      );
    }
    if (!lease) {
      return unknown(
        `${running}, but you may not read its Lease.`,
        `Ask for permission to get leases in ${namespace}.`,
      );
    }
    const logs = `Look for "Cannot reach the Lease" in: kubectl logs -n ${namespace} deployment/${name}`;
    if (!lease.holderIdentity) return error(`${running}, and none leads.`, logs);
    const silence = facts.now - Date.parse(lease.renewTime ?? '');
    return silence <= settings.lease.durationSeconds * 1000
      ? ok(`${running}, and ${lease.holderIdentity} leads.`)
      : error(`${running}, but by this machine's clock its leader has been silent for ${duration(silence)}.`, logs);
  });
}

/** Whether exactly one controller takes each release. */
function coverage(facts: Facts): Diagnosis[] {
  const { controllers: all = [], releases, namespace } = facts;
  const widen = (name: string) => `Add ${name} to "namespaces" on the CanaryController.`;
  if (releases.length === 0) {
    const lacking = namespace && all.length > 0 && relevantControllers(facts).length === 0;
    return lacking ? [error(`No controller watches namespace ${namespace.name}.`, widen(namespace.name))] : [];
  }
  return releases.flatMap((release) => {
    const { controllerClass, name } = release;
    const key = objectKey(release);
    if (controllerClass === LEAVING_CLASS) {
      return error(`${key} has begun to leave.`, `Finish that: cdk8s-mesh leave ${name} -n ${release.namespace}`);
    }
    if (all.length === 0) return [];
    const owners = controllersOf(release, facts).map(objectKey);
    if (owners.length === 1) return ok(`${owners[0]} takes ${key}.`);
    if (owners.length > 1) {
      return error(
        `${owners.join(' and ')} all take ${key}.`,
        'Give them different "namespaces" or a "controllerClass".',
      );
    }
    const wanted = controllerClass === undefined ? 'without a class' : `of class ${controllerClass}`;
    return all.some(({ settings }) => settings.controllerClass === controllerClass)
      ? error(`No controller ${wanted} watches the namespace of ${key}.`, widen(release.namespace))
      : error(
          `${key} needs a controller ${wanted}, and there is none.`,
          'Give the service or worker and a CanaryController the same "controllerClass".',
        );
  });
}

function routes(release: DiagnosedRelease, facts: Facts): Diagnosis[] {
  const key = objectKey(release);
  if (!facts.routes) {
    return [
      unknown(`The routes of ${key} may be in any namespace.`, 'Ask for permission to list routes in all of them.'),
    ];
  }
  const own = facts.routes.filter((route) => pairsIn(route, release.namespace, release.spec.target).length > 0);
  if (own.length === 0) return [error(`No route divides the traffic of ${key}.`, 'Apply the whole chart again.')];
  return controllersOf(release, facts)
    .slice(0, 1)
    .flatMap((controller) =>
      own.map((route) => {
        const unseen = `${route.kind} ${objectKey(route)} reaches ${key}, but ${objectKey(controller)} does not watch`;
        if (!controller.settings.routeKinds.includes(route.kind)) {
          return error(`${unseen} that kind.`, 'Add its mesh to "meshes" on the CanaryController.');
        }
        if (!watches(controller, route.namespace)) {
          return error(`${unseen} that namespace.`, `Add ${route.namespace} to "namespaces" on the CanaryController.`);
        }
        return ok(`${route.kind} ${objectKey(route)} is stepped for ${key}.`);
      }),
    );
}

function inMesh({ metadata, spec }: V1Pod): boolean {
  return (
    metadata?.annotations?.['ambient.istio.io/redirection'] === 'enabled' ||
    [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].some(
      ({ name }) => name === 'istio-proxy' || name === 'linkerd-proxy',
    )
  );
}

/** A pod without a proxy is only a warning: the caller's proxy splits and reports, and that may be a gateway. */
function podInjection(release: DiagnosedRelease): Diagnosis {
  const { pods } = release;
  const key = objectKey(release);
  if (!pods) {
    return unknown(`You may not list the pods of ${key}.`, `Ask for permission to list pods in ${release.namespace}.`);
  }
  if (pods.length === 0) return unknown(`${key} has no pod to look at.`, 'Ask again once it runs.');
  const outside = pods.filter((pod) => !inMesh(pod)).length;
  return outside === 0
    ? ok(`Every pod of ${key} is in the mesh.`)
    : warning(
        `${outside} of ${pods.length} pods of ${key} have no proxy. Callers without one are neither split nor judged.`,
        INJECT,
      );
}

function namespaceInjection({ name, marks }: NonNullable<Facts['namespace']>): Diagnosis {
  if (!marks) {
    return unknown(
      `Namespace ${name} does not exist, or you may not read it.`,
      'Check the name, or ask for permission to get it.',
    );
  }
  const istio =
    marks['istio-injection'] === undefined ? 'istio.io/rev' in marks : marks['istio-injection'] === 'enabled';
  return istio || marks['istio.io/dataplane-mode'] === 'ambient' || marks['linkerd.io/inject'] === 'enabled'
    ? ok(`Namespace ${name} puts its pods in the mesh.`)
    : warning(`Namespace ${name} does not put its pods in the mesh.`, INJECT);
}
