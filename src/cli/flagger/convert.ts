import { quote } from '../../core/findings';
import { Canary, readCanary } from './canary';
import { Note, Origin } from './given';
import { GivenObject, GivenObjects } from './objects';
import { Program } from './program';
import { addRoute } from './route';
import { addService } from './service';

const GENERATED_KINDS = ['Service', 'VirtualService', 'HTTPRoute', 'TrafficSplit'];

/**
 * Flagger's objects as an app, and all that there is to say about them. Without a Canary that can be used, there is no
 * app.
 */
export function convert(origins: readonly Origin[], provider?: string): { program?: Program; notes: Note[] } {
  const notes: Note[] = [];
  const objects = new GivenObjects(origins, notes);
  const canaries: Canary[] = [];
  for (const object of objects.ofKind('flagger.app', 'Canary')) {
    const canary = readCanary(object, provider);
    const twin =
      canary &&
      canaries.find(
        ({ namespace, target, serviceName }) =>
          namespace === canary.namespace && (target === canary.target || serviceName === canary.serviceName),
      );
    if (twin) {
      object.root.drop(
        `it is left out, because the Canary in ${twin.object.root.origin.file} has the same Deployment or Service`,
        'error',
      );
    } else if (canary) {
      canaries.push(canary);
    }
  }
  if (canaries.length === 0) return { notes };

  const routes = objects.ofKind('networking.istio.io', 'VirtualService').filter((object) => !makerOf(object, canaries));
  const program = new Program([...canaries, ...routes].map(({ namespace }) => namespace));
  const services = canaries.map((canary) => addService(canary, objects, program));
  for (const route of routes) addRoute(route, services, program, notes);

  for (const object of objects.all) {
    const maker = makerOf(object, canaries);
    if (object.claimed) object.root.dropUnused();
    else if (maker) {
      object.root.drop(`Flagger writes it from Canary ${quote(maker.object.name)}, which is imported in its place`);
    } else object.root.drop('no imported Canary uses it; keep applying it as before');
  }
  return { program, notes };
}

/** The Canary from which Flagger makes or overwrites an object. */
function makerOf(
  { kind, name, namespace, ownedByCanary }: GivenObject,
  canaries: readonly Canary[],
): Canary | undefined {
  return canaries
    .filter((canary) => canary.namespace === namespace)
    .find(({ serviceName, target }) => {
      if (name === serviceName) return GENERATED_KINDS.includes(kind);
      const copies = [`${serviceName}-primary`, `${serviceName}-canary`, `${target}-primary`];
      return copies.includes(name) && (ownedByCanary || kind !== 'VirtualService');
    });
}
