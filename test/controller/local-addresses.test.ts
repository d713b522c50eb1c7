// The resolver and every socket are stubs, so nothing here is looked up or connected to, whatever the controller does.
import dns, { type LookupAddress } from 'node:dns';
import { isIP, Socket } from 'node:net';
import { Notifier } from '../../src/controller/notify/notifier';
import { Credentials } from '../../src/controller/outbound/credentials';
import { Outbound } from '../../src/controller/outbound/outbound';
import { hookSource } from '../../src/controller/sources/hook';
import { jsonSource } from '../../src/controller/sources/json';
import { PrometheusApi } from '../../src/analysis/providers/prometheus-api';

const REFUSED = /^its URL leads to \S+, which is local to the controller's pod or node; .*allowedUrls/;
const STUBBED = 'the connection is a stub';
const ELSEWHERE = '192.0.2.7';

/** What the resolver says, one entry for each lookup. */
let answers: string[][];
/** The addresses that a real socket would have tried. */
let dialled: string[];
let resolver: jest.SpyInstance;

beforeEach(() => {
  [answers, dialled] = [[], []];
  resolver = jest.spyOn(dns, 'lookup').mockImplementation(((_host, options, done) => {
    const found = answers.shift()?.map((address) => ({ address, family: isIP(address) }));
    if (!found) process.nextTick(done, new Error('no such host'));
    else if (options.all) process.nextTick(done, null, found);
    else process.nextTick(done, null, found[0].address, found[0].family);
  }) as never);
  jest.spyOn(dns.promises, 'lookup').mockRejectedValue(new Error('a second resolver was asked'));
  jest.spyOn(Socket.prototype, 'connect').mockImplementation(function (this: Socket, ...args: unknown[]) {
    // Like a real socket, this one looks up a name and takes a literal as it is.
    const { host, lookup = dns.lookup } = args.flat()[0] as { host: string; lookup?: typeof dns.lookup };
    const dial = (error: Error | null, found: LookupAddress[] = []) => {
      dialled.push(...found.map(({ address }) => address));
      this.destroy(error ?? new Error(STUBBED));
    };
    Object.assign(this, { connecting: true });
    setImmediate(() => (isIP(host) ? dial(null, [{ address: host, family: 0 }]) : lookup(host, { all: true }, dial)));
    return this;
  });
});
afterEach(() => jest.restoreAllMocks());

const outbound = (allowedUrls?: string[]) => new Outbound(new Credentials([], ''), allowedUrls);
const hook = (url: string, allowedUrls?: string[]) =>
  hookSource(outbound(allowedUrls))({ namespace: 'shop', hook: { type: 'rollout', url } } as never, 0, 'shop');

test.each([
  '127.0.0.1',
  '127.255.0.9',
  '127.1',
  '2130706433',
  '0x7f000001',
  '0177.0.0.1',
  '127.0.0.1.',
  '%31%32%37.0.0.1',
  '①②⑦.0.0.1',
  '169.254.7.7',
  '0xa9.0xfe.1799',
  '0',
  '0.0.0.0',
  '[::]',
  '[::1]',
  '[0:0:0:0:0:0:0:1]',
  '[fe80::7]',
  '[FEBF::7]',
  '[::ffff:127.0.0.1]',
  '[::ffff:a9fe:707]',
  '[::ffff:0.0.0.0]',
  '[::127.0.0.1]',
  '[64:ff9b::169.254.7.7]',
  '[fd00:ec2::7]',
  '[fd20:ce::7]',
])('a hook at the literal %s is not called', async (host) => {
  await expect(hook(`http://${host}:8080/`)).rejects.toThrow(REFUSED);
  expect(dialled).toEqual([]);
});

test.each([
  [['127.0.0.1']],
  [['169.254.7.7']],
  [['0.0.0.0']],
  [['::1']],
  [['fe80::7%eth0']],
  [['::ffff:169.254.7.7']],
  [[ELSEWHERE, '127.0.0.1']],
  [['fe80::7', ELSEWHERE]],
])('a hook whose name resolves to %j is not called, over HTTP or TLS', async (found) => {
  answers = [found, found];
  await expect(hook('http://gate.test/')).rejects.toThrow(REFUSED);
  await expect(hook('https://gate.test/')).rejects.toThrow(REFUSED);
  expect(dialled).toEqual([]);
});

test.each(['10.0.0.7', '128.0.0.1', '169.255.0.1', 'fd00::7', '2001:db8::7', '::ffff:a00:7', '64:ff9b::c000:207'])(
  'a hook at %s is called, by name or as a literal',
  async (address) => {
    answers = [[address]];
    await expect(hook('http://gate.test/')).rejects.toThrow(STUBBED);
    await expect(hook(`http://${isIP(address) === 6 ? `[${address}]` : address}/`)).rejects.toThrow(STUBBED);
    expect(dialled).toEqual([address, address]);
  },
);

test('the answer that is judged is the one that is dialled, and each call is judged anew', async () => {
  answers = [[ELSEWHERE, '2001:db8::7'], ['127.0.0.1']];
  await expect(hook('http://gate.test/')).rejects.toThrow(STUBBED);
  expect(resolver).toHaveBeenCalledTimes(1);
  await expect(hook('http://gate.test/')).rejects.toThrow(REFUSED);
  expect(dialled).toEqual([ELSEWHERE, '2001:db8::7']);
});

test('a name that does not resolve fails as any call does', () =>
  expect(hook('http://gate.test/')).rejects.toThrow('no such host'));

test('a JSON check and an alert are held to the same, and the alert is not tried again', async () => {
  answers = [['169.254.7.7'], ['169.254.7.7'], [ELSEWHERE]];
  const url = 'http://gate.test/';
  await expect(jsonSource(outbound())({ url, pointer: '', since: 0 }, 0, 'shop')).rejects.toThrow(REFUSED);
  const release = { namespace: 'shop', name: 'web', spec: { alerts: [{ name: 'chat', format: 'Json', url }] } };
  const complaint = await new Promise((resolve) => {
    new Notifier(outbound(), (_, { message }) => resolve(message), 1).notify(
      release as never,
      { severity: 'Error' } as never,
    );
  });
  expect(complaint).toContain('its URL leads to 169.254.7.7');
  expect(dialled).toEqual([]);
});

test('a local URL is called where allowedUrls names it, and no other beside it', async () => {
  const allowed = ['http://127.0.0.1:9000/gate', 'http://agent.test'];
  answers = [['169.254.7.7']];
  await expect(hook('http://127.0.0.1:9000/gate/a', allowed)).rejects.toThrow(STUBBED);
  await expect(hook('http://agent.test/a', allowed)).rejects.toThrow(STUBBED);
  await expect(hook('http://127.0.0.1:9001/gate', allowed)).rejects.toThrow(/not among the controller's allowedUrls/);
  expect(dialled).toEqual(['127.0.0.1', '169.254.7.7']);
});

test("the operator's Prometheus and secret URLs may be local", async () => {
  const credentials = new Credentials([], '');
  jest.spyOn(credentials, 'secretUrl').mockResolvedValue(new URL('http://relay.test/'));
  const own = new Outbound(credentials);
  answers = [['::1']];
  await expect(new PrometheusApi(own, 'http://127.0.0.1:9090').query('up', 0, 'shop')).rejects.toThrow(STUBBED);
  await expect(own.post({ namespace: 'shop', secretUrl: 'chat' }, {}, { timeoutSeconds: 10 })).rejects.toThrow(
    'failed',
  );
  expect(dialled).toEqual(['127.0.0.1', '::1']);
});
