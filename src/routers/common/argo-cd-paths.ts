// Pieces of the jq paths for Argo CD's `ignoreDifferences`, which name the fields of a route that the controller edits.

/** A jq test of a Service's name or host. */
export const IS_CANARY = '(. // "" | test("^[^.]+-canary($|[.])"))';

/**
 * Under a rule: every text that holds the value of an affinity cookie, which the controller renews for each release.
 */
export const COOKIE_STAMPS = '.. | select(type == "string" and test("=mesh-(stable|canary)-[0-9a-z]{10}"))';

/**
 * The weights that the controller edits in a list of backends. A canary always follows its stable Service, so they are
 * those of `[stable, canary]`, or with cookie affinity of `[stable, stable for new users, canary for new users]`.
 * `name` and `role` are the paths to a backend's name and to the value of its role header.
 */
export function pairWeights(name: string, role = 'null'): string {
  return (
    `arrays | . as $all | range(1; length) as $i | select($all[$i]${name} | ${IS_CANARY})` +
    ` | (.[$i], .[$i - 1], (select($i > 1 and ($all[$i] | ${role}) == "new-users") | .[$i - 2])) | .weight`
  );
}
