// Which proxies see an object, by its `exportTo`.

/** The namespaces whose proxies see it; `*` is all of them. A list of names does not imply the object's own. */
export function audienceOf(exportTo: readonly string[], namespace: string): string[] {
  return exportTo.length > 0 ? exportTo.map((name) => (name === '.' ? namespace : name)) : ['*'];
}

export function isVisibleIn(audience: readonly string[], namespace: string): boolean {
  return audience.includes('*') || audience.includes(namespace);
}

export function audiencesOverlap(a: readonly string[], b: readonly string[]): boolean {
  return a.includes('*') || a.some((namespace) => isVisibleIn(b, namespace));
}
