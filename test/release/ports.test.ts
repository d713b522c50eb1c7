import { lastApplied } from '../../src/release/services/applied';
import { portFor, predecessor } from '../../src/release/services/ports';

const port = (targetPort, more = {}) => ({ name: 'http', port: 80, protocol: 'TCP', targetPort, ...more });
const pod = (ports: Record<string, number>) =>
  Object.entries(ports).map(([name, containerPort]) => ({ name, containerPort }));

test.each([
  ['a name that both revisions have', 'http', 'http', { http: 8080 }, { http: 9090 }, 'http'],
  ['two ports that swap their numbers', 9090, 8080, { http: 8080, metrics: 9090 }, { http: 9090, metrics: 8080 }, 8080],
  ['the same, with no record', 9090, undefined, { http: 8080, metrics: 9090 }, { http: 9090, metrics: 8080 }, 8080],
  ['pods that declare no port', 9090, 8080, {}, {}, 8080],
  ['the same pods, which declare no port', 9090, 8080, {}, undefined, 9090],
  ['another port that both revisions have', 8443, 8080, { http: 8080, tls: 8443 }, { http: 8080, tls: 8443 }, 8443],
  ['a number in place of its name', 8080, 'http', { http: 8080 }, { web: 8080 }, 8080],
  ['an injected port that no template declares', 15020, undefined, { http: 8080 }, { http: 8080 }, 15020],
  ['a port that only the new revision has', 9000, undefined, { http: 8080 }, { http: 8080, grpc: 9000 }, 9000],
])('the target for %s', (_case, applied, before, serving, asked, expected) => {
  const pods = { serving: pod(serving), asked: asked && pod(asked) };
  expect(portFor(port(applied), before ? port(before) : undefined, pods).targetPort).toBe(expected);
});

test('the stable pods are spoken to as before when a commit changes the protocol, but not when a Service alone does', () => {
  const [applied, serving] = [port(8080, { name: 'http2' }), pod({ http: 8080 })];
  expect(portFor(applied, port(8080), { serving, asked: serving })).toMatchObject({
    name: 'http2',
    appProtocol: 'http',
  });
  expect(portFor(applied, port(8080), { serving }).appProtocol).toBeUndefined();
});

test('a port with a new name and number is the one that has gone, if there is only one', () => {
  const [web, grpc, admin] = [
    port(1, { name: 'web', port: 81 }),
    port(2, { name: 'grpc', port: 82 }),
    port(3, { name: 'admin', port: 83 }),
  ];
  expect(predecessor(web, [web, grpc], [port(8080), grpc])).toEqual(port(8080));
  expect(predecessor(web, [web], [port(8080), admin])).toBeUndefined();
});

test.each(['', 'null', '{"ports":1}', '[]'])('the annotation %j is read as no memory of an apply', (annotation) => {
  const live = { selector: { app: 'web' }, ports: [port(8080)] };
  expect(lastApplied(live, annotation)).toMatchObject(live);
});
