import { Session } from '../../../src/cli/cluster/access/session';
import { failure, Server } from './server';

const REVIEWS = '/apis/authentication.k8s.io/v1/selfsubjectreviews';

let server: Server;
beforeEach(async () => void (server = await new Server().listen()));
afterEach(() => server.close());

test.each([
  [{ status: { userInfo: { username: 'alice@example.com' } } }, 'alice@example.com'],
  [failure(404, 'NotFound', 'no such resource'), 'test'],
  [failure(403, 'Forbidden', 'forbidden'), 'test'],
])("an order bears the name that the API server gives, or else the kubeconfig's (%#)", async (reply, expected) => {
  server.replies[REVIEWS] = reply;
  let name: string | undefined;
  await Session.run({ kubeconfig: server.kubeconfig() }, async (session) => void (name = await session.userName()));
  expect(name).toBe(expected);
});

test('a reason that would be cut is refused before anything is sent', async () => {
  const { code, stderr } = await server.run('abort', 'web', '--reason', 'x'.repeat(201));
  expect([code, stderr, server.requests]).toEqual([2, expect.stringContaining('Keep it to 200 characters'), []]);
});
