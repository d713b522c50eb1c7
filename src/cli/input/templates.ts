// Tells a Helm template from a manifest. Braces alone prove nothing: queries, alerts and ConfigMaps hold templates of
// their own.
import { FieldPath, quote } from '../../core/findings';
import { Manifest } from '../../core/manifests';

const HELM_ACTION = /\{\{[^{}]{0,200}?(\.(Values|Release|Chart)\b|\b(include|template|tpl) ")/;
const ROUTING_GROUPS =
  /^(networking\.istio\.io|gateway\.networking\.k8s\.io|\w+\.smi-spec\.io|flagger\.app|cdk8s-mesh\.dev)\//;

export function unrendered(text: string): string {
  const action = /\{\{.{0,60}?\}\}/.exec(text)?.[0] ?? '{{';
  return `${quote(action)} is part of an unrendered template; render it first, as in "helm template CHART | cdk8s-mesh check -"`;
}

/**
 * In a document that is no valid YAML: where an action stands in the place of a line, a key or a value, or Helm's own
 * in any place.
 */
export function actionIn(text: string): number | undefined {
  const code = text.replace(/(^|\s)#.*/g, (comment) => comment.replace(/./g, ' '));
  const found = /(?<=^ {0,80}|: |- )\{\{/m.exec(
    code.replace(/[|>][-+]?\n( +).*(\n(\1.*)?$)*/gm, (block) => block.replace(/./g, ' ')),
  );
  return (found ?? HELM_ACTION.exec(code))?.index;
}

/** In valid YAML: a text with an action of Helm's, in a field that the commands would take at its word. */
export function templatedField({
  apiVersion,
  kind,
  metadata,
  spec,
}: Manifest): { field: FieldPath; text: string } | undefined {
  const isRead = ROUTING_GROUPS.test(apiVersion) || kind === 'Service' || kind === 'Deployment';
  return search({
    metadata: { name: metadata?.name, namespace: metadata?.namespace },
    spec: isRead ? spec : undefined,
  });
}

function search(value: unknown): { field: FieldPath; text: string } | undefined {
  if (typeof value === 'string') {
    return HELM_ACTION.test(value) && !value.includes('\n') ? { field: [], text: value } : undefined;
  }
  for (const [key, member] of typeof value === 'object' && value !== null ? Object.entries(value) : []) {
    const found = search(member);
    if (found) return { ...found, field: [key, ...found.field] };
  }
  return undefined;
}
