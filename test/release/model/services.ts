// The model's Services: what a commit's manifests say, and what an apply or the controller makes of the live object.
import type { ServiceChange } from '../../../src/release/change';
import type { Labels, ServicePort, ServiceSpec } from '../../../src/release/observed';

/** The words in an image's name say what else its commit changes: a label, or the number or the name of the port. */
export const labelsOf = (image: string): Labels => ({
  app: 'web',
  tier: image.includes('relabelled') ? 'edge' : 'front',
});
export const portOf = (image: string) => ({
  name: image.includes('renamed') ? 'web' : 'http',
  containerPort: image.includes('moved') ? 9090 : 8080,
});

/** How a manifest names the pods' port: by number, by name, or only as the Service's own port. */
export type Targeting = 'number' | 'name' | 'omitted';

interface Manifest {
  readonly selector: Labels;
  readonly ports: readonly (Omit<ServicePort, 'targetPort'> & Partial<ServicePort>)[];
}

export class Service implements ServiceSpec {
  selector: Labels = {};
  ports: readonly ServicePort[] = [];
  fence?: string;
  fencedBy?: string;
  annotation?: string;
  holdsFlux = false;
  touched = false;
  editedAt?: number;
  version = 0;
  private manifest: Manifest = { selector: {}, ports: [] };

  constructor(
    readonly name: string,
    readonly targeting: Targeting = 'number',
  ) {
    this.apply('v1', false);
  }

  /** As a commit has it. The canary Service has the Deployment's own selector. */
  manifestFor(image: string): Manifest {
    const { name, containerPort } = portOf(image);
    const targetPort = { number: containerPort, name, omitted: undefined }[this.targeting];
    return {
      selector: this.name === 'web-canary' ? { app: 'web' } : labelsOf(image),
      ports: [
        { name: 'http', protocol: 'TCP', port: targetPort ? 80 : containerPort, ...(targetPort && { targetPort }) },
      ],
    };
  }

  /**
   * An apply merges ports by number, and keeps what it never stated. Only a forced one replaces the selector. Returns
   * whether it changed anything.
   */
  apply(image: string, forced: boolean): boolean {
    const [before, last, next] = [JSON.stringify(this), this.manifest, this.manifestFor(image)];
    const others = this.ports.filter(
      ({ port }) => ![...last.ports, ...next.ports].some((stated) => stated.port === port),
    );
    const live = (port: number) => this.ports.find((found) => found.port === port);
    this.ports = [...next.ports.map((port) => ({ targetPort: port.port, ...live(port.port), ...port })), ...others];
    this.selector = next.selector;
    if (forced) this.fence = undefined;
    this.manifest = next;
    return JSON.stringify(this) !== before;
  }

  edit(change: ServiceChange): void {
    const fence = change.op === 'fence' ? change : undefined;
    Object.assign(this, change.spec, {
      fence: fence?.revision,
      fencedBy: fence && 'web',
      annotation: fence?.annotation,
      holdsFlux: fence?.holdsFlux ?? false,
      touched: true,
    });
  }

  selects({ image, revision }: { image: string; revision: string }): boolean {
    return (
      (this.fence ?? revision) === revision &&
      Object.entries(this.selector).every(([key, value]) => labelsOf(image)[key] === value)
    );
  }

  /** Whether every port leads to the one that the pods of an image have. */
  leadsTo(image: string): boolean {
    return this.ports.every(({ targetPort }) => Object.values(portOf(image)).includes(targetPort));
  }
}
