import { Code, Props, some } from './code/expression';
import { Given, Note, Origin } from './given';

const SERVER_FIELDS = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'];
const TOOL_ANNOTATIONS = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'deployment.kubernetes.io/revision',
  'flagger.kubernetes.io/original-configuration',
];

/** An object of the input. What the cluster added to it counts as used from the start. */
export class GivenObject {
  readonly root: Given;
  readonly spec: Given;
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly ownedByCanary: boolean;
  /** Whether it has a part in the app, so that its unused fields are worth listing. */
  claimed = false;

  constructor(origin: Origin, notes: Note[]) {
    this.root = Given.of(origin, notes);
    this.spec = this.root.at('spec');
    const metadata = this.root.at('metadata');
    this.group = this.root.at('apiVersion').text()?.split('/').slice(0, -1)[0] ?? '';
    this.kind = this.root.at('kind').text() ?? '';
    this.name = metadata.at('name').text() ?? '';
    this.namespace = metadata.at('namespace').text();
    this.ownedByCanary = metadata
      .at('ownerReferences')
      .items()
      .some((owner) => owner.at('kind').value === 'Canary');
    this.root.at('status').take();
    for (const key of SERVER_FIELDS) metadata.at(key).take();
    for (const key of TOOL_ANNOTATIONS) metadata.at('annotations', key).take();
  }

  /** Its name, labels and annotations. The namespace is the chart's. */
  metadata(...without: string[]): Props {
    const annotations = Object.entries(this.root.at('metadata', 'annotations').textMap()).filter(
      ([key]) => ![...TOOL_ANNOTATIONS, ...without].includes(key),
    );
    const labels = this.root.at('metadata', 'labels').textMap();
    return { name: this.name, labels: some(labels), annotations: some(Object.fromEntries(annotations)) };
  }

  /** The props of an `ApiObject` that equals it, but for the spec. */
  withSpec(spec: Code): Props {
    this.spec.take();
    return { apiVersion: this.root.at('apiVersion').text(), kind: this.kind, metadata: this.metadata(), spec };
  }
}

export class GivenObjects {
  readonly all: readonly GivenObject[];

  constructor(origins: readonly Origin[], notes: Note[]) {
    this.all = origins.map((origin) => new GivenObject(origin, notes));
  }

  ofKind(group: string, kind: string): GivenObject[] {
    return this.all.filter((object) => object.group === group && object.kind === kind);
  }

  /** An object without a namespace may be applied to any, as Kustomize's and Helm's are. */
  find(kind: string, name: string | undefined, namespace: string | undefined): GivenObject | undefined {
    const named = this.all.filter((object) => object.kind === kind && object.name === name);
    return named.find((object) => object.namespace === namespace) ?? named.find((object) => !object.namespace);
  }

  claim(kind: string, name: string | undefined, namespace: string | undefined): GivenObject | undefined {
    const object = this.find(kind, name, namespace);
    if (object) object.claimed = true;
    return object;
  }

  /** What a `templateRef` or a `providerRef` points at. */
  follow(kind: string, reference: Given, home: string | undefined): GivenObject | undefined {
    for (const key of ['apiVersion', 'kind']) reference.at(key).text();
    return this.claim(kind, reference.at('name').text(), reference.at('namespace').text() ?? home);
  }
}
