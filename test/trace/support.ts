import { tracerFor } from '../../src/trace';

export const tracerOf = (objects) =>
  tracerFor(objects.map((each) => ({ ...each, place: each.metadata.name, read: () => each })));
export const trace = (objects, request = {}) => tracerOf(objects)({ host: 'web', namespace: 'shop', ...request });
export const lands = (objects, request = {}) =>
  trace(objects, request).destinations.map(({ host, port, weight }) => `${host.split('.')[0]}:${port}=${weight}`);
