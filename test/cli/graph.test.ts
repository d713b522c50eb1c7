import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { frontDoor, shop } from './apps';
import { cli } from './support';
import { Mesh } from '../../src';
import { routesIn } from '../../src/cli/graph';
import { treeOf } from '../../src/cli/graph/boxes';
import { layOut } from '../../src/cli/graph/layout';
import { object, rule, service } from '../rules/cases/manifests';

const routesOf = (manifests) =>
  routesIn(manifests.map((manifest) => ({ ...manifest, place: '', read: () => manifest })));
const parsed = (yaml) => parseAllDocuments(yaml).map((document) => document.toJS());
const graph = (manifest, ...flags) => cli(['graph', ...flags], { stdin: JSON.stringify(manifest) });

// To renew it: synthesize examples/front-door, and run `cdk8s-mesh graph dist -o svg` there.
test("the README's picture is what the command draws", async () => {
  const { stdout } = await cli(['graph', '-o', 'svg'], { stdin: frontDoor() });
  expect(stdout).toBe(readFileSync(join(__dirname, '../../docs/front-door.svg'), 'utf8'));
});

test('Mermaid leads from the caller through the host and the rule to the backend', async () => {
  expect((await graph(rule({ match: [{ uri: { prefix: '/a' }, sourceNamespace: 'batch' }], timeout: '1s' }))).stdout)
    .toBe(`\
flowchart LR
  n1["<b>shop.example.com</b><br/>VirtualService<br/>shop/edge"]
  n2(["gateway<br/>ingress/public"])
  n2 --> n1
  n3("from batch, /a#42;<br/>timeout 1s")
  n1 --> n3
  n4[["web.shop"]]
  n3 -->|"100%"| n4
  classDef canary stroke:#d4a72c,stroke-width:2px
`);
});

test.each([
  ['mermaid', '#34;#93;#60;i#62;#38;#92;u001b'],
  ['svg', '"]&#60;i&#62;&#38;\\u001b'],
])("in %s, a rule's name stays text", async (format, escaped) => {
  expect((await graph(rule({ name: '"]<i>&\u001b' }), '-o', format)).stdout).toContain(escaped);
});

test('40 services fit the width of a page, and no box covers another', () => {
  const { width, height, boxes } = layOut(routesOf(parsed(shop(40))).map(treeOf));
  expect(boxes.filter(({ box }) => box.kind === 'canary')).toHaveLength(80);
  expect(width).toBeLessThan(1000);
  const overlap = (a, b) =>
    a !== b && a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  expect(boxes.filter((a) => a.y + a.height > height || boxes.some((b) => overlap(a, b)))).toEqual([]);
});

test("Gateway API's routes are drawn like Istio's", () => {
  expect(routesOf(parsed(shop(1, Mesh.gatewayApi())))).toMatchObject([
    {
      callers: [{ name: 'ingress/public' }],
      hosts: ['shop.example.com'],
      rules: [
        {
          backends: [
            { host: 'service-1.shop', weight: 100 },
            { host: 'service-1-canary.shop', weight: 0, role: 'canary' },
          ],
        },
      ],
    },
    { callers: [{ name: 'any pod' }], hosts: ['service-1.shop:80'] },
  ]);
});

test("a split's weights become percentages", () => {
  const split = object(
    'split.smi-spec.io/v1alpha1',
    'TrafficSplit',
  )({
    service: 'web',
    backends: [
      { service: 'a', weight: 1 },
      { service: 'b', weight: '250m' },
    ],
  });
  expect(routesOf([split])[0].rules[0].backends).toEqual([
    { host: 'a.shop', weight: 80 },
    { host: 'b.shop', weight: 20 },
  ]);
});

test('a filter keeps the routes that it names', async () => {
  const { stdout } = await cli(['graph', '--host', 'websites', '-n', 'test', '-o', 'json'], { stdin: frontDoor() });
  expect(JSON.parse(stdout).map(({ name }) => name)).toEqual(['websites']);
});

test('files without a route are refused', async () => {
  expect(await graph(service([]))).toMatchObject({ code: 2, stderr: expect.stringContaining('nothing to draw') });
});
