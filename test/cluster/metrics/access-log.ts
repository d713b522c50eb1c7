/** Each proxy writes this file in its own folder, `<namespace>/<name>`. */
export const ACCESS_LOG = 'access.log';

/** A stand-in for a proxy writes this one instead, in Prometheus' text format. */
export const READY_MADE_SERIES = 'series.txt';

/** While a proxy's folder holds this file, Prometheus gets none of its series. */
export const UNSCRAPED = 'unscraped';

const FIELDS = {
  cluster: '%UPSTREAM_CLUSTER_RAW%',
  workload: '%UPSTREAM_METADATA(istio:workload)%',
  protocol: '%PROTOCOL%',
  contentType: '%REQ(CONTENT-TYPE)%',
  code: '%RESPONSE_CODE%',
  grpcStatus: '%GRPC_STATUS_NUMBER%',
  flags: '%RESPONSE_FLAGS%',
  millis: '%DURATION%',
};

/** Envoy writes `-` for a value that it lacks. */
export type Entry = Record<keyof typeof FIELDS, string>;

export const ACCESS_LOG_FORMAT = `${Object.values(FIELDS).join('\t')}\n`;

export function parseEntry(line: string): Entry {
  const values = line.split('\t');
  return Object.fromEntries(Object.keys(FIELDS).map((field, index) => [field, values[index]])) as Entry;
}
