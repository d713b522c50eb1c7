// Which pods a service and its versions select, and whether they are in its namespace.
import { quote } from '../core/findings';
import { Manifest } from '../core/manifests';
import { Labels, Version } from '../routers/traffic/model';
import { isDnsLabel } from '../routers/traffic/names';
import { isWhole, Report } from '../routers/traffic/problems';
import { DeploymentManifest, ServiceIntent, VersionIntent, WorkloadIntent } from './intent';
import { hasLabels } from './selectors';

export function deploymentsOf({ deployment, versions }: WorkloadIntent): DeploymentManifest[] {
  return [deployment, ...versions.map((version) => version.deployment)].filter((manifest) => manifest !== undefined);
}

export function checkNamespaces(
  objects: readonly Manifest[],
  namespace: string | undefined,
  construct: 'service' | 'worker',
  report: Report,
): void {
  const describe = (name?: string) => (name === undefined ? 'no stated namespace' : `namespace ${quote(name)}`);
  for (const { kind, metadata } of objects) {
    if (metadata?.namespace === namespace) continue;
    report(
      'namespace-mismatch',
      metadata?.namespace,
      `${kind} ${quote(metadata?.name)} is in ${describe(metadata?.namespace)} and the ${construct} in ` +
        `${describe(namespace)}`,
      'put both in one namespace',
    );
  }
}

export function resolveSelector({ workload, existingService }: ServiceIntent, report: Report): Labels {
  const deployments = deploymentsOf(workload);
  const given = existingService ? (existingService.spec?.selector ?? {}) : workload.selector;
  if (existingService && workload.selector) {
    report(
      'ignored-setting',
      workload.selector,
      'selector has no effect, because an existing Service keeps its own',
      'leave it out',
    );
  }
  const unlabelled = deployments.filter((deployment) => isEmpty(matchLabels(deployment)));
  for (const { metadata } of unlabelled) {
    report(
      'invalid-selector',
      metadata?.name,
      `the selector of Deployment ${quote(metadata?.name)} has no matchLabels, ` +
        'and a Service cannot select by expression',
      'select its pods with matchLabels',
    );
  }

  const selector = given ?? shared(deployments.map(matchLabels));
  if (isEmpty(selector) && unlabelled.length === 0) {
    const message =
      !given && deployments.length > 1
        ? 'the selectors of its Deployments share no label'
        : 'the service selects no pods';
    const fix = existingService
      ? 'give the existing Service a selector'
      : 'pass a deployment, or a selector with labels that all of its pods carry';
    report('invalid-selector', selector, message, fix);
  }
  for (const { metadata } of given ? deployments.filter((deployment) => !selects(given, deployment)) : []) {
    report(
      'invalid-selector',
      given,
      `the selector ${quote(given)} misses the pods of Deployment ${quote(metadata?.name)}`,
      'add these labels to its pod template, or change the selector',
    );
  }
  // A canary Service takes the Deployment's selector even where the existing Service is wider.
  return existingService && workload.deployment ? matchLabels(workload.deployment) : selector;
}

export function resolveVersions(intents: readonly VersionIntent[], report: Report): Version[] {
  const versions = intents.map(({ name, deployment, labels, weight }, i) => {
    const invalid = (value: unknown, message: string, fix: string) =>
      report('invalid-version', value, `version ${quote(name)} ${message}`, fix);
    if (!isDnsLabel(name)) {
      invalid(name, 'has an invalid name', 'use at most 63 lower-case letters, digits and inner hyphens');
    }
    if (intents.findIndex((other) => other.name === name) < i) {
      invalid(name, 'is defined twice', 'give each version its own name');
    }
    if (!deployment && isEmpty(labels ?? {})) {
      invalid(name, 'selects no pods of its own', 'give it a deployment or labels');
    }
    if (deployment && labels && !selects(labels, deployment)) {
      invalid(
        labels,
        `has the labels ${quote(labels)}, which the pods of its Deployment lack`,
        'add them to the pod template, or leave labels out',
      );
    }
    if (weight !== undefined && !isWhole(weight, 0, 100)) {
      invalid(weight, `has the weight ${quote(weight)}`, 'use a whole number from 0 to 100');
    }
    return { name, weight, labels: labels ?? (deployment ? matchLabels(deployment) : {}) };
  });

  const weights = versions.flatMap(({ weight }) => weight ?? []);
  const sum = weights.reduce((a, b) => a + b, 0);
  if (weights.length > 0 && sum !== 100 && weights.every((weight) => isWhole(weight, 0, 100))) {
    report('invalid-version', weights, `the weights of the versions add up to ${sum}`, 'make them add up to 100');
  }
  return versions.filter(({ name }) => isDnsLabel(name));
}

export function matchLabels({ spec }: DeploymentManifest): Labels {
  return spec?.selector?.matchLabels ?? {};
}

export function selects(selector: Labels, { spec }: DeploymentManifest): boolean {
  return hasLabels(spec?.template?.metadata?.labels ?? {}, selector);
}

function shared([first = {}, ...others]: readonly Labels[]): Labels {
  return Object.fromEntries(
    Object.entries(first).filter(([key, value]) => others.every((labels) => labels[key] === value)),
  );
}

function isEmpty(labels: Labels): boolean {
  return Object.keys(labels).length === 0;
}
