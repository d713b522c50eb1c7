// The controllers among some manifests, and which releases each acts on.
import { cached, Entry, ManifestSet } from '../../core/manifests';
import { CONTROLLER_LABEL } from '../../release/api/names';
import { ControllerSettings, SETTINGS_VARIABLE } from '../../release/api/settings';

export const controllersIn = cached((manifests: ManifestSet) =>
  manifests
    .all('apps/Deployment')
    .flatMap(({ spec }) => spec.at('template', 'spec', 'containers').items)
    .flatMap((container) => container.at('env').items)
    .filter((variable) => variable.at('name').text === SETTINGS_VARIABLE)
    .flatMap((variable) => settingsIn(variable.at('value').asText)),
);

/** Anyone may have written the text. */
function settingsIn(text: string): Partial<ControllerSettings>[] {
  try {
    return [{ ...JSON.parse(text) }];
  } catch {
    return [];
  }
}

export function actsOn(
  { controllerClass, namespaces }: Partial<ControllerSettings>,
  { root, namespace }: Entry,
): boolean {
  const watches = !Array.isArray(namespaces) || namespaces.length === 0 || namespaces.includes(namespace);
  return watches && controllerClass === root.at('metadata', 'labels', CONTROLLER_LABEL).text;
}
