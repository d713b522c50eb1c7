import { Role } from '../release/observed';
import { divide } from '../release/pairs';
import { RELEASE } from '../routers/shared/releases';
import { VIRTUAL_SERVICE } from '../routers/istio/kinds';
import { Entry, ManifestSet } from '../core/manifests';
import { allBackends } from '../rules/views/api-routes';
import { stableBackendOf } from '../rules/views/splits';
import { refuse } from './call';
import { Call } from './model';
import { hostOf, namespaceOf } from './services';

export function canaryWeights(manifests: ManifestSet, weights: Readonly<Record<string, number>>): Call['canaryWeight'] {
  const pairs = new Map<string, number>();
  for (const [key, weight] of Object.entries(weights)) {
    if (!Number.isInteger(weight) || weight < 0 || weight > 100) {
      refuse('canary weight', weight, 'use a whole number from 0 to 100');
    }
    const { namespace, stable, canary } = pairOf(manifests, key);
    pairs.set(`${hostOf(stable, namespace)} ${hostOf(canary, namespace)}`, weight);
  }
  return (stable, canary) => pairs.get(`${stable} ${canary}`);
}

function pairOf(manifests: ManifestSet, key: string): { namespace: string; stable: string; canary: string } {
  const releases = manifests
    .all(RELEASE)
    .map((release) => ({
      namespace: namespaceOf(release),
      stable: release.spec.at('target', 'stableService').text ?? '',
      canary: release.spec.at('target', 'canaryService').text ?? '',
    }));
  const named = releases.filter(({ namespace, stable }) =>
    [stable, `${namespace}/${stable}`].some((name) => name === key || name === stableBackendOf(key)),
  );
  if (named.length === 1) return named[0];
  // A service that another app synthesizes has its release there.
  const [namespace, stable] = key.split('/');
  const canary = `${stable}-canary`;
  const isRouted = ({ spec }: Entry) => JSON.stringify(spec.value ?? {}).includes(`"${hostOf(canary, namespace)}"`);
  const isBackend = allBackends(manifests).some(
    (backend) => backend.name === canary && (backend.namespace || 'default') === namespace,
  );
  if (stable && (isBackend || manifests.all(VIRTUAL_SERVICE).some(isRouted))) return { namespace, stable, canary };
  const known = (named.length > 0 ? named : releases)
    .slice(0, 10)
    .map((release) => `${release.namespace}/${release.stable}`);
  return refuse(
    'canary',
    key,
    `name a service that releases, as "namespace/name"${known.length > 0 ? `: ${known.join(', ')}` : ''}`,
  );
}

interface Share {
  readonly host: string;
  readonly weight: number;
  readonly role?: Role;
}

/**
 * Turns a rule's weights into percentages, after stepping its pairs as the controller would. Those that get nothing are
 * left out.
 */
export function shares<T extends Share>(written: readonly T[], call: Call): T[] {
  // A lone destination takes all traffic whatever its weight.
  const weights = written.map(({ weight }) => (written.length === 1 ? 1 : weight));
  for (let i = 1; i < written.length; i++) {
    const percent = call.canaryWeight(written[i - 1].host, written[i].host);
    if (percent === undefined) continue;
    const { role } = written[i];
    const hasIdle = role === 'new-users' && written[i - 2]?.host === written[i - 1].host;
    const to = divide(
      weights[i - 1] + weights[i] + (hasIdle ? weights[i - 2] : 0),
      { weight: percent, testers: true },
      role,
      hasIdle,
    );
    [weights[i - 1], weights[i]] = [to.stable, to.canary];
    if (hasIdle) weights[i - 2] = to.idle;
  }
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return written.flatMap((share, i) => (weights[i] > 0 ? [{ ...share, weight: (weights[i] * 100) / total }] : []));
}
