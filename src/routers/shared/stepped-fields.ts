// Pieces of the jq paths by which each router tells Argo CD what the controller edits.

/** A jq test of a Service's name or host. */
export const IS_CANARY = '(. // "" | test("^[^.]+-canary($|[.])"))';

/** Under a rule: every text that holds the stamp of an affinity cookie. */
export const COOKIE_STAMPS = '.. | select(type == "string" and test("=mesh-(stable|canary)-[0-9a-z]{10}"))';

/**
 * In a list of backends: each canary's weight and the one before it, and a third before those where the pair hands out
 * cookies. `name` and `role` are the paths to a backend's name and to the value of its role header.
 */
export function pairWeights(name: string, role = 'null'): string {
  return (
    `arrays | . as $all | range(1; length) as $i | select($all[$i]${name} | ${IS_CANARY})` +
    ` | (.[$i], .[$i - 1], (select($i > 1 and ($all[$i] | ${role}) == "new-users") | .[$i - 2])) | .weight`
  );
}
