import { DestinationRule, VirtualService } from '../../../../imports/networking.istio.io';
import { FEATURES } from '../../traffic/features';
import { layerOf } from '../../traffic/protocols';
import { Renderer } from '../../traffic/renderer';
import { destinationRules } from './destination-rule';
import { serviceEntries } from './service-entry';
import { virtualService } from './virtual-service';

export const renderer: Renderer = {
  dialects: [{ name: 'Istio', features: FEATURES }],
  appProtocol: (protocol) => (layerOf(protocol) ? protocol : undefined),
  // A subset should be applied before the route that uses it.
  expectedObjects: ({ service, canary, tables }) => [
    ...[service, canary].filter((name) => name !== undefined).map((name) => ({ ...DestinationRule.GVK, name })),
    ...tables.map((name) => ({ ...VirtualService.GVK, name })),
  ],
  renderService: destinationRules,
  renderTable: (table) => [...serviceEntries(table), virtualService(table)],
};
