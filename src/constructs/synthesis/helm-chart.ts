// Makes the files of `cdk8s synth --format helm` into a chart that Helm can render and install.
//
// That command tells the app nothing but its output folder, which is `templates` beside a `Chart.yaml`.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { ApiObject, App, Yaml } from 'cdk8s';
import { IConstruct } from 'constructs';
import { Finding, quote } from '../../core/findings';
import { fingerprint } from '../../core/fingerprint';
import { Manifest, Source } from '../../core/manifests';
import { CRD_NAME } from '../../release/api/crd';
import { API_VERSION, GROUP, GROUP_ANNOTATION, KIND } from '../../release/api/names';
import { problem } from '../../routers/traffic/problems';
import { clusterOf } from './clusters';
import { asGenerated } from './generated-object';
import { stringifyForHelm, stringsIn } from './helm-text';
import { apiObjectsIn, mixin } from './tree';
import { UserObject } from './user-object';

const SCHEMA_ANNOTATION = `${GROUP}/schema`;
const CRD_FILE = `crds/${CRD_NAME}.yaml`;
const SEPARATOR = '---\n';

const apps = new WeakSet<IConstruct>();
/** The library's constructs. The objects directly under them are the library's too. */
const owners = new WeakSet<IConstruct>();

const finishChartAfterSynth = mixin<App>(
  (Base) =>
    class extends Base {
      override synth(): void {
        const forHelm = writesHelmChart(this);
        if (forHelm) refuseSeveralClusters(this);
        super.synth();
        if (forHelm) finishChart(this);
      }
    },
);

/** Has the objects of one of the library's constructs reach the cluster as they are, if Helm installs them. */
export function supportHelm(owner: IConstruct): void {
  const { root } = owner.node;
  owners.add(owner);
  if (!apps.has(root)) finishChartAfterSynth(root as App);
  apps.add(root);
}

/** A group's revision is a hash of its members' templates, so it would miss a change that Helm makes later. */
export function checkGroupTemplates(app: App, sources: readonly Source[]): Finding[] {
  if (!writesHelmChart(app)) return [];
  return sources
    .filter(({ kind }) => kind === 'Deployment')
    .flatMap(({ place, read }) => {
      const { metadata, spec } = read() as Manifest<{ template?: unknown }>;
      const action = [...stringsIn(spec?.template)].find((text) => text.includes('{{'));
      if (action === undefined || !metadata?.annotations?.[GROUP_ANNOTATION]) return [];
      return problem(
        place,
        'templated-group-member',
        action,
        `Helm fills in ${quote(action)} after the synth, so the group cannot tell which pod templates belong together`,
        'set the value in the cdk8s app, or acknowledge this if no upgrade changes it',
      );
    });
}

function writesHelmChart({ outdir }: App): boolean {
  return basename(resolve(outdir)) === 'templates' && existsSync(join(outdir, '..', 'Chart.yaml'));
}

function refuseSeveralClusters({ charts }: App): void {
  const [first, ...others] = charts.filter((chart) => clusterOf(chart) !== undefined);
  const other = others.find((chart) => clusterOf(chart) !== clusterOf(first));
  if (!other) return;
  throw new Error(
    `[${other.node.path}] it is for cluster ${quote(clusterOf(other))} and ${quote(first.node.path)} is for ` +
      `${quote(clusterOf(first))}, but Helm would install both in one; synthesize each cluster's charts apart`,
  );
}

function finishChart(app: App): void {
  const objects = apiObjectsIn(app);
  const holdsReleases = objects.some(({ apiVersion, kind }) => apiVersion === API_VERSION && kind === KIND);
  const replacements = new Map<string, string>();
  for (const object of objects) {
    const manifest: Manifest = object.toJson();
    const apart = holdsReleases && isReleaseCrd(object);
    if (apart) writeCrdApart(app.outdir, manifest);
    replacements.set(Yaml.stringify(manifest), apart ? '' : templateFor(object, manifest));
  }
  replaceDocuments(app, replacements);
}

function templateFor(object: ApiObject, manifest: Manifest): string {
  // Every release in the cluster would go with the CRD. The namespace holds credentials, and Helm's own records.
  const kept = isOurs(object) && (isReleaseCrd(object) || object.kind === 'Namespace');
  const written = kept ? annotated(manifest, 'helm.sh/resource-policy', 'keep') : manifest;
  return stringifyForHelm(written, leftToHelm(object, manifest));
}

function isOurs({ node }: ApiObject): boolean {
  return node.scope !== undefined && owners.has(node.scope);
}

function isReleaseCrd({ kind, name }: ApiObject): boolean {
  return kind === 'CustomResourceDefinition' && name === CRD_NAME;
}

/**
 * The strings in which a user may mean an action of Helm's: those of their own objects, and those that the library's
 * objects take over from their chart or their Deployment.
 */
function leftToHelm(object: ApiObject, { metadata, spec }: Manifest): Set<string> {
  const original = isOurs(object) ? asGenerated(object)?.copyOf : object;
  if (original) return stringsIn(UserObject.readNow(original));
  return stringsIn([metadata?.namespace, metadata?.labels, (spec as { selector?: unknown } | undefined)?.selector]);
}

/**
 * Helm looks up every kind in the templates before it creates anything, so a CRD that they use must be in `crds`. Helm
 * never upgrades that folder, and an old CRD would drop what a new controller stores. So a template stops the upgrade.
 */
function writeCrdApart(templates: string, crd: Manifest): void {
  const schema = fingerprint(JSON.stringify(crd.spec));
  const file = join(templates, '..', CRD_FILE);
  mkdirSync(dirname(file), { recursive: true });
  Yaml.save(file, [annotated(crd, SCHEMA_ANNOTATION, schema)]);

  const message =
    `the CRD ${CRD_NAME} in the cluster is not this chart's, and Helm does not upgrade it; ` +
    `run kubectl apply --server-side --force-conflicts -f CHART/${CRD_FILE}, and try again`;
  const guard = [
    `{{- with lookup "${crd.apiVersion}" "${crd.kind}" "" "${CRD_NAME}" }}`,
    `{{- if ne (dig "metadata" "annotations" "${SCHEMA_ANNOTATION}" "" .) "${schema}" }}`,
    `{{- fail "${message}" }}`,
    '{{- end }}',
    '{{- end }}',
  ];
  writeFileSync(join(templates, 'cdk8s-mesh-crd.tpl'), `${guard.join('\n')}\n`);
}

function annotated(manifest: Manifest, key: string, value: string): Manifest {
  const annotations = { ...manifest.metadata?.annotations, [key]: value };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}

/** Which file holds an object depends on the app's output type, but its document is the same in each. */
function replaceDocuments({ outdir, outputFileExtension }: App, replacements: ReadonlyMap<string, string>): void {
  const files = readdirSync(outdir, { recursive: true, encoding: 'utf8' });
  for (const file of files.filter((name) => name.endsWith(outputFileExtension))) {
    const documents = readFileSync(join(outdir, file), 'utf8').split(new RegExp(`^${SEPARATOR}`, 'm'));
    const replaced = documents.map((document) => replacements.get(document) ?? document);
    writeFileSync(join(outdir, file), replaced.filter(Boolean).join(SEPARATOR));
  }
}
