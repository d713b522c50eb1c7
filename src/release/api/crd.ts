// The CustomResourceDefinition of `CanaryRelease`.
import { object, toOpenApi } from '../../core/schema';
import { GROUP, KIND, PLURAL, VERSION } from './names';
import { specSchema } from './spec';
import { statusSchema } from './status';

export const CRD_NAME = `${PLURAL}.${GROUP}`;

const release = object('Releases each new pod template of a Deployment as a canary.', {
  spec: specSchema,
  status: statusSchema,
});

/** The `spec` of the CustomResourceDefinition. */
export const CRD_SPEC = {
  group: GROUP,
  scope: 'Namespaced',
  names: { kind: KIND, listKind: `${KIND}List`, plural: PLURAL, singular: KIND.toLowerCase() },
  versions: [
    {
      name: VERSION,
      served: true,
      storage: true,
      subresources: { status: {} },
      additionalPrinterColumns: [
        { name: 'Revision', type: 'string', jsonPath: '.status.revision' },
        { name: 'Weight', type: 'integer', jsonPath: '.status.weight' },
        { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
        { name: 'Reason', type: 'string', jsonPath: '.status.reason' },
        { name: 'Message', type: 'string', jsonPath: '.status.message', priority: 1 },
        { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
      ],
      schema: { openAPIV3Schema: toOpenApi(release.definition) },
    },
  ],
};
