import { quote } from '../../core/findings';
import { isDnsLabel, isDomain } from '../../core/hosts';
import { VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { cached, ManifestSet } from '../../core/manifests';
import { allRoutes } from './routes';

/** The malformed references to gateways. The webhook reads a list only up to its first entry without a slash. */
export const malformedGateways = cached((manifests: ManifestSet) =>
  [...manifests.all(VIRTUAL_SERVICE).map(({ spec }) => spec), ...allRoutes(manifests).flatMap(({ matches }) => matches)]
    .flatMap((holder) => holder.pick('gateways'))
    .flatMap(({ items }) => {
      const last = items.findIndex(({ text }) => !text?.includes('/'));
      return items.flatMap((at, i) =>
        isReference(at.text)
          ? []
          : [
              {
                at,
                message: `${quote(at.value)} cannot name a gateway`,
                fix: 'write "namespace/name", or "name" for one in the same namespace',
                seenByWebhook: last < 0 || i <= last,
              },
            ],
      );
    }),
);

function isReference(text = ''): boolean {
  const parts = text.split('/');
  return parts.length === 2 ? parts.every((part) => isDnsLabel(part)) : isDomain(text);
}
