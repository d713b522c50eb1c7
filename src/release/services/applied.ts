// While the controller overrides a Service, an annotation on it remembers what the user applied.
// The live selector is then the fence alone. Every apply puts labels back into it, and so shows itself.
import type { ServicePort, ServiceSpec, ServiceView } from '../observed';
import { samePort } from './ports';

interface Annotation extends ServiceSpec {
  /** The ports that were put in their place. */
  readonly overriding: readonly ServicePort[];
  readonly template?: string;
}

export function annotationFor(
  { selector, ports }: ServiceSpec,
  overriding: readonly ServicePort[],
  template?: string,
): string {
  return JSON.stringify({ selector, ports, overriding, template } satisfies Annotation);
}

/** What was last applied to a Service that has this spec and annotation. Anyone may have written the annotation. */
export function lastApplied(live: ServiceSpec, annotation?: string): ServiceSpec & Pick<ServiceView, 'override'> {
  if (annotation === undefined) return live;
  try {
    const remembered = JSON.parse(annotation) as Annotation;
    const reapplied = Object.keys(live.selector).length > 0;
    return {
      selector: reapplied ? live.selector : { ...remembered.selector },
      ports: live.ports.flatMap((port) => appliedPort(port, remembered, reapplied) ?? []),
      override: { live, annotation, template: remembered.template },
    };
  } catch {
    return { ...live, override: { live, annotation } };
  }
}

function appliedPort(
  live: ServicePort,
  { ports, overriding }: Annotation,
  reapplied: boolean,
): ServicePort | undefined {
  const [applied, ours] = [ports, overriding].map((list) => list.find((port) => samePort(port, live)));
  if (!ours) return live;
  if (!applied) return live.name === ours.name ? undefined : live;
  // An apply leaves alone a field that its manifest omits.
  const mayOmitTarget = applied.targetPort === applied.port;
  const omitsProtocol = applied.appProtocol === undefined && applied.name === live.name;
  const ourTarget = live.targetPort === ours.targetPort && (!reapplied || mayOmitTarget);
  const ourProtocol = live.appProtocol === ours.appProtocol && (!reapplied || omitsProtocol);
  return {
    ...live,
    targetPort: ourTarget ? applied.targetPort : live.targetPort,
    appProtocol: ourProtocol ? applied.appProtocol : live.appProtocol,
  };
}
