// The results that `doctor` prints.
export interface Diagnosis {
  /** Only an error keeps releases from working for certain. */
  readonly result: 'ok' | 'warning' | 'error' | 'unknown';
  readonly message: string;
  readonly fix?: string;
}

export interface Finding extends Diagnosis {
  readonly check:
    | 'crds'
    | 'controller'
    | 'freezes'
    | 'groups'
    | 'routes'
    | 'access'
    | 'bypasses'
    | 'canary'
    | 'injection'
    | 'argo-cd'
    | 'sources'
    | 'prometheus';
}

export const ok = (message: string): Diagnosis => ({ result: 'ok', message });
export const warning = (message: string, fix: string): Diagnosis => ({ result: 'warning', message, fix });
export const error = (message: string, fix: string): Diagnosis => ({ result: 'error', message, fix });
export const unknown = (message: string, fix: string): Diagnosis => ({ result: 'unknown', message, fix });
