// The freezes that people order, as annotations of a controller's Lease. No manifest holds the Lease, so no apply
// undoes them, and the leader learns of them from the renewals that it makes anyway.
import { fingerprint } from '../../core/fingerprint';
import { timestamp } from '../../core/time';
import { GROUP } from './names';
import { type Attribution, describeAttribution, MAX_BY_LENGTH, MAX_REASON_LENGTH, oneLine } from './orders';

const OF_CLUSTER = `${GROUP}/freeze`;
const OF_NAMESPACE = `freeze.${GROUP}/`;

/** The leader's receipt: a fingerprint of the freezes that it heeds. */
const HEEDED_ANNOTATION = `${GROUP}/freezes-heeded`;

type Annotations = Readonly<Record<string, string>>;

export interface OrderedFreeze extends Attribution {
  /** Unset for every namespace. */
  readonly namespace?: string;
  /** When it was ordered, by the clock of whoever did. */
  readonly at?: string;
  /** Unset where only a thaw ends it. */
  readonly until?: string;
}

export function freezeAnnotation(namespace?: string): string {
  return namespace ? OF_NAMESPACE + namespace : OF_CLUSTER;
}

/** That of the cluster comes first. */
export function freezesIn(annotations: Annotations = {}): OrderedFreeze[] {
  return Object.keys(annotations)
    .filter((key) => key === OF_CLUSTER || key.startsWith(OF_NAMESPACE))
    .sort()
    .map((key) => ({
      namespace: key === OF_CLUSTER ? undefined : key.slice(OF_NAMESPACE.length),
      ...parse(annotations[key]),
    }));
}

/** Whatever an annotation says, it freezes. A text that is no JSON object is taken for the reason. */
function parse(value: string): OrderedFreeze {
  const { reason, by, at, until } = objectIn(value) ?? { reason: value };
  const line = (field: unknown, length: number) => (typeof field === 'string' ? oneLine(field, length) : undefined);
  const time = (field: unknown) => {
    const millis = typeof field === 'string' ? Date.parse(field) : NaN;
    return Number.isNaN(millis) ? undefined : timestamp(millis);
  };
  return { reason: line(reason, MAX_REASON_LENGTH), by: line(by, MAX_BY_LENGTH), at: time(at), until: time(until) };
}

function objectIn(text: string): Record<string, unknown> | undefined {
  try {
    return text.trimStart().startsWith('{') ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** It is unset where nothing is frozen, so that the Lease then has no annotation. */
export function receiptFor(annotations?: Annotations): string | undefined {
  const freezes = freezesIn(annotations);
  return freezes.length > 0 ? fingerprint(JSON.stringify(freezes)) : undefined;
}

/** The annotations of a Lease as a leader writes them back, once it heeds them. */
export function withReceipt(annotations: Annotations = {}): Annotations {
  const { [HEEDED_ANNOTATION]: _earlier, ...others } = annotations;
  const receipt = receiptFor(annotations);
  return receipt ? { ...others, [HEEDED_ANNOTATION]: receipt } : others;
}

export function isHeeded(annotations: Annotations = {}): boolean {
  return annotations[HEEDED_ANNOTATION] === receiptFor(annotations);
}

export function isInForce({ until }: OrderedFreeze, now: number): boolean {
  return until === undefined || now < Date.parse(until);
}

/** Whether a freeze lasts longer than another that would take its place. */
export function outlasts(freeze: OrderedFreeze, { namespace, until }: OrderedFreeze): boolean {
  return freeze.namespace === namespace && until !== undefined && isInForce(freeze, Date.parse(until));
}

export function describeFreeze(freeze: OrderedFreeze): string {
  const { namespace, at, until } = freeze;
  const what = namespace ? `Namespace ${namespace}` : 'The cluster';
  const thaw = `"cdk8s-mesh thaw ${namespace ? `-n ${namespace}` : '-A'}"`;
  return `${what} was frozen${at ? ` at ${at}` : ''}${describeAttribution(freeze)}. That lasts until ${until ?? thaw}.`;
}
