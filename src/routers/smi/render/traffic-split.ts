import { HttpRouteGroup, HttpRouteGroupSpecMatches } from '../../../../imports/specs.smi-spec.io';
import { TrafficSplit } from '../../../../imports/split.smi-spec.io';
import { quote } from '../../../core/findings';
import { Manifest } from '../../../core/manifests';
import { regexProblem } from '../../../core/re2';
import { headersOf, pathText } from '../../traffic/http';
import { regexOf, TextMatch } from '../../../core/text-match';
import { MeshConfig, RouteTable, Row } from '../../traffic/model';
import { digest, stableName } from '../../traffic/names';
import { holdsPair, routeLabels, weighted } from '../../traffic/pairs';
import { Report } from '../../traffic/problems';

/** The versions differ in nothing but the fields that they have, so one binding writes them all. */
export function splitKinds({ version = 'v1alpha2' }: MeshConfig) {
  const at = ({ apiVersion, kind }: typeof TrafficSplit.GVK) => ({
    apiVersion: apiVersion.replace(/[^/]+$/, version),
    kind,
  });
  return { split: at(TrafficSplit.GVK), group: at(HttpRouteGroup.GVK) };
}

/**
 * A Service has one split, for all of its ports, and what that does not match goes to the Service itself. The declared
 * features leave only tables that fit: all rows that change anything have the same backends.
 */
export function trafficSplit({ name, mesh, rows }: RouteTable, report: Report): Manifest[] {
  const shifting = rows.filter((row) => row.rule ?? holdsPair(row));
  if (shifting.length === 0) return [];
  const kinds = splitKinds(mesh);
  const matches = [
    ...new Map(shifting.map((row) => matchOf(row, report)).map((match) => [digest(match), match])).values(),
  ];
  const takesAll = matches.some(({ pathRegex, methods, headers }) => !pathRegex && !methods && !headers);

  const split = TrafficSplit.manifest({
    metadata: { name, labels: routeLabels([shifting[0]]) },
    spec: {
      service: name,
      matches: takesAll ? undefined : [{ kind: kinds.group.kind, name }],
      backends: weighted(shifting[0]).map(({ backend, service, weight }) => ({
        service: backend.canary && service !== backend.canary ? stableName(service) : service,
        weight,
      })),
    },
  });
  if (takesAll) return [{ ...split, ...kinds.split }];
  const group = HttpRouteGroup.manifest({
    metadata: { name },
    spec: { matches: matches.map((match, i) => ({ name: `match-${i + 1}`, ...match })) },
  });
  return [
    { ...group, ...kinds.group },
    { ...split, ...kinds.split },
  ];
}

function matchOf({ match, rule }: Row, report: Report): Omit<HttpRouteGroupSpecMatches, 'name'> {
  // SMI anchors a path's regex at the start only, and does not say how it anchors a header's.
  const anchored = (text: TextMatch) => {
    const problem = text.kind === 'regex' && regexProblem(text.value);
    if (problem) {
      report(
        'invalid-rule',
        text.value,
        `${rule?.id}: the regex ${quote(text.value)} is invalid: ${problem}`,
        'write it in RE2 syntax',
      );
    }
    return text.kind === 'regex' ? `^(?:${text.value})$` : `^${regexOf(text)}$`;
  };
  const headers = Object.entries(headersOf(match)).map(([header, text]) => ({ [header]: anchored(text) }));
  return {
    pathRegex: match.path && anchored(pathText(match.path)),
    methods: match.method === undefined ? undefined : [match.method],
    headers: headers.length > 0 ? headers : undefined,
  };
}
