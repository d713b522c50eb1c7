import { ApiObject } from 'cdk8s';
import { IConstruct } from 'constructs';
import { Alert } from './alert';
import { Check } from './check';
import { Hook } from './hook';

/** A Deployment whose every new revision is released as a canary: a `CanaryService` or a `CanaryWorker`. */
export interface ICanaryWorkload extends IConstruct {
  /** The `CanaryRelease`. */
  readonly release: ApiObject;

  /**
   * The namespace of its objects.
   *
   * @default - the app states none
   */
  readonly namespace?: string;

  /**
   * Adds a check to those that it has.
   *
   * @param check The check.
   */
  addCheck(check: Check): void;

  /**
   * Adds a hook, after those that it has.
   *
   * @param hook The hook.
   */
  addHook(hook: Hook): void;

  /**
   * Adds an alert to those that it has.
   *
   * @param alert The alert.
   */
  addAlert(alert: Alert): void;
}
