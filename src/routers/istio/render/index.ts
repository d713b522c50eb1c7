import { DestinationRule, VirtualService } from '../../../../imports/networking.istio.io';
import { FEATURES } from '../../../compiler/features';
import { layerOf } from '../../../compiler/protocols';
import { Renderer } from '../../../compiler/renderer';
import { destinationRules } from './destination-rule';
import { serviceEntries } from './service-entry';
import { virtualService } from './virtual-service';

export const istio: Renderer = {
  name: 'Istio',
  features: FEATURES,
  appProtocol: (protocol) => (layerOf(protocol) ? protocol : undefined),
  // A subset should be applied before the route that uses it.
  foresee: ({ service, canary, tables }) => [
    ...[service, canary].filter((name) => name !== undefined).map((name) => ({ ...DestinationRule.GVK, name })),
    ...tables.map((name) => ({ ...VirtualService.GVK, name })),
  ],
  renderService: destinationRules,
  renderTable: (table) => [...serviceEntries(table), virtualService(table)],
};
