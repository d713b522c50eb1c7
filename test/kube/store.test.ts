import { Store } from '../../src/kube/store';

const view = (version: number, name = 'web', colour = 'red') => ({
  namespace: 'shop',
  name,
  resourceVersion: `${version}`,
  colour,
});

function filled() {
  const store = new Store<ReturnType<typeof view>>(
    ({ colour }) => [colour],
    () => undefined,
  );
  store.recordList([view(9)], '10');
  return store;
}

test("a late event does not undo the controller's own write", () => {
  const store = filled();
  store.recordReply(view(100));
  store.recordEvent(view(99), false);
  expect(store.get('shop/web')).toEqual(view(100));
});

test('a late reply does not bring back an object that the watch has seen deleted', () => {
  const store = filled();
  store.recordEvent(view(12), true);
  store.recordReply(view(11));
  expect(store.all()).toEqual([]);
});

test('a late event does not bring back an object that the controller has deleted', () => {
  const store = filled();
  store.recordReply(view(12));
  store.recordDeletion(view(12));
  store.recordEvent(view(11), false);
  expect(store.all()).toEqual([]);
});

test('the deletion of an old object spares a new one of the same name', () => {
  const store = filled();
  store.recordDeletion(view(9));
  store.recordReply(view(13));
  store.recordEvent(view(11), true);
  expect(store.all()).toEqual([view(13)]);
});

test('a new list drops what has gone and keeps what was written since', () => {
  const store = filled();
  store.recordReply(view(30, 'new'));
  store.recordList([view(15, 'other')], '20');
  expect(
    store
      .all()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['new', 'other']);
});

test('a list from a restored backup replaces everything', () => {
  const store = filled();
  store.recordList([view(3, 'web', 'blue')], '5');
  expect(store.all()).toEqual([view(3, 'web', 'blue')]);
});

test('an object is found under its current index keys only', () => {
  const store = filled();
  store.recordEvent(view(11, 'web', 'blue'), false);
  expect([[...store.byIndex('red')], [...store.byIndex('blue')]]).toEqual([[], [view(11, 'web', 'blue')]]);
});

test('a write that changes nothing in the view wakes nobody, and its version is kept', () => {
  const woken: string[] = [];
  const store = new Store<ReturnType<typeof view>>(
    () => [],
    ({ colour }) => woken.push(colour),
  );
  store.recordList([view(9)], '10');
  store.recordEvent(view(11), false);
  expect([woken, store.get('shop/web')]).toEqual([['red'], view(11)]);
  store.recordEvent(view(12, 'web', 'blue'), false);
  expect(woken).toEqual(['red', 'red', 'blue']);
});
