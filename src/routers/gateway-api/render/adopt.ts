// Writes canary pairs into an HTTPRoute or a GRPCRoute that the user wrote, and keeps all else.
import { listOf, Manifest } from '../../../core/manifests';
import { Address, Callee } from '../../traffic/model';
import { keyOf } from '../../traffic/names';
import { steppedLabels } from '../../traffic/pairs';
import { Adoption, FindCallee } from '../../traffic/renderer';

interface Reference {
  readonly group?: string;
  readonly kind?: string;
  readonly name: string;
  readonly namespace?: string;
  readonly port?: number;
  readonly sectionName?: string;
  readonly weight?: number;
}

interface Rule {
  readonly backendRefs?: readonly Reference[];
}

interface Spec {
  readonly parentRefs?: readonly Reference[];
  readonly rules?: readonly Rule[];
}

const MAX_WEIGHT = 1_000_000;

export function adoptApiRoute(original: Manifest, find: FindCallee): Adoption {
  const spec = (original.spec ?? {}) as Spec;
  const home = original.metadata?.namespace;
  const addressOf = ({ name, namespace = home }: Reference): Address => ({ name, namespace });
  const reached: Address[] = [];
  const paired: Callee[] = [];
  const shares: unknown[][] = [];

  /** The name of the canary Service, unless the backend has none or is followed by it already. */
  const missingCanary = (backend: Reference, next: Reference | undefined): string | undefined => {
    const service = isService(backend) ? find(addressOf(backend)) : undefined;
    if (!service) return undefined;
    reached.push(service);
    const { canary, ports } = service;
    if (!canary || ports.some(({ port, role }) => port === backend.port && role !== 'split')) return undefined;
    paired.push(service);
    const followed =
      next && next.port === backend.port && keyOf(addressOf(next)) === keyOf(addressOf({ ...backend, name: canary }));
    return followed ? undefined : canary;
  };

  const withPairs = (rule: Rule): Rule => {
    const backends = listOf(rule.backendRefs);
    const canaries = backends.map((backend, i) => missingCanary(backend, backends[i + 1]));
    const weights = backends.map(({ weight = 1 }) => weight);
    shares.push(weights);
    if (!canaries.some(Boolean)) return rule;
    // In hundredths each percent of a pair is whole. Weights that are too large for that are fine enough as they are.
    const scale = weights.every((weight) => weight * 100 <= MAX_WEIGHT) ? 100 : 1;
    const weightOf = (i: number) => (backends.length === 1 && weights[i] > 0 ? 100 : weights[i] * scale);
    const backendRefs = backends.flatMap((backend, i) => {
      const [stable, name] = [{ ...backend, weight: weightOf(i) }, canaries[i]];
      return name ? [stable, structuredClone({ ...backend, name, weight: 0 })] : [stable];
    });
    return { ...rule, backendRefs };
  };

  const rules = listOf(spec.rules).map(withPairs);
  const metadata = { ...original.metadata, labels: { ...original.metadata?.labels, ...steppedLabels(shares) } };
  // A parent is a Gateway unless it says otherwise. A route in another namespace than its Service's is for callers
  // there alone.
  const parents = listOf(spec.parentRefs).filter(
    ({ group, kind, namespace = home }) => group === '' && kind === 'Service' && namespace === home,
  );
  return {
    manifest: paired.length > 0 ? { ...original, metadata, spec: { ...spec, rules } } : original,
    claimed: parents.map((parent) => ({
      service: addressOf(parent),
      port: parent.port ?? parent.sectionName,
      httpOnly: true,
    })),
    reached,
    paired,
    pairedForHttp: paired,
  };
}

function isService({ group = '', kind = 'Service' }: Reference): boolean {
  return group === '' && kind === 'Service';
}
