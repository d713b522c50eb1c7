import { check } from './cases/manifests';
import { corpusFiles, corpusTest, readCorpus } from '../support/corpus';

const BOOKINFO = 'istio-samples/bookinfo';

corpusTest("Bookinfo's routing files have no error, each with the workloads and subsets", () => {
  const workloads = readCorpus(...corpusFiles(`${BOOKINFO}/platform/kube`));
  const subsets = readCorpus(`${BOOKINFO}/networking/destination-rule-all.yaml`);
  const files = corpusFiles(`${BOOKINFO}/networking`);
  expect(files.length).toBeGreaterThan(20);
  const errors = files.flatMap((file) => {
    // As with kubectl, the file replaces an object of the same name.
    const applied = new Map(
      [...workloads, ...subsets, ...readCorpus(file)].map((manifest) => [
        `${manifest.kind}/${manifest.metadata.name}`,
        manifest,
      ]),
    );
    return check([...applied.values()], true)
      .filter(({ severity }) => severity === 'error')
      .map(({ id, message }) => `${file} ${id}: ${message}`);
  });
  expect(errors).toEqual([]);
});
