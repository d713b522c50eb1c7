import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { describeError } from '../../../core/errors';
import { UsageError } from '../../exit';

export interface KubeconfigOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
}

/**
 * Finds and merges the files as kubectl does. The library's own way refuses a name that two files share, and falls back
 * to localhost.
 */
export async function loadKubeconfig({ kubeconfig, context }: KubeconfigOptions): Promise<KubeConfig> {
  const listed = kubeconfig
    ? [kubeconfig]
    : (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter);
  const files = listed.filter((file) => existsSync(file)).map(read);
  if (files.length === 0) {
    throw new UsageError(`there is no kubeconfig at ${listed.join(' or ')}; name one with --kubeconfig or KUBECONFIG`);
  }

  const config = new KubeConfig();
  // Of equal names, the library finds the first.
  config.loadFromOptions({
    // The library allows plain HTTP, as to `kubectl proxy`, only with this flag.
    clusters: files
      .flatMap((file) => file.clusters)
      .map((each) => (each.server.startsWith('http:') ? { ...each, skipTLSVerify: true } : each)),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: context ?? files.find((file) => file.currentContext)?.currentContext ?? '',
  });
  const name = config.currentContext;
  if (!config.getContextObject(name)) {
    const known = [...new Set(config.contexts.map((each) => each.name))].join(', ');
    const lack = name ? `no context ${JSON.stringify(name)}` : 'no current context';
    throw new UsageError(`the kubeconfig has ${lack}${known && `; choose one of ${known} with --context`}`);
  }
  if (!URL.canParse(config.getCurrentCluster()?.server ?? '')) {
    throw new UsageError(`context ${JSON.stringify(name)} of the kubeconfig names no cluster whose server is a URL`);
  }
  await config.applyToHTTPSOptions({}).catch((error: unknown) => {
    throw new UsageError(`cannot get the credentials of context ${JSON.stringify(name)}: ${describeError(error)}`);
  });
  return config;
}

function read(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(file, { onInvalidEntry: 'filter' });
  } catch (error) {
    // The YAML parser goes on to quote the file, which holds credentials.
    throw new UsageError(
      `cannot read the kubeconfig ${file}: ${describeError((error as Error).message.split('\n')[0])}`,
    );
  }
  return config;
}
