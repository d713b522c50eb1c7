/** Runs the tasks of each lane one after another. No lane waits for another. */
export class Lanes {
  private readonly waiting = new Map<string, Task[]>();

  /**
   * @param capacity How many tasks may wait in a lane. Beyond that the oldest is dropped, since the latest say how
   * things stand.
   */
  constructor(private readonly capacity: number) {}

  public add(lane: string, task: Task): void {
    const tasks = this.waiting.get(lane);
    if (!tasks) return void this.drain(lane, [task]);
    tasks.push(task);
    if (tasks.length > this.capacity) tasks.shift()?.failed(new Error(`more than ${this.capacity} calls were waiting`));
  }

  private async drain(lane: string, tasks: Task[]): Promise<void> {
    this.waiting.set(lane, tasks);
    for (let task = tasks.shift(); task; task = tasks.shift()) await task.run().catch(task.failed);
    this.waiting.delete(lane);
  }
}

export interface Task {
  readonly run: () => Promise<void>;
  readonly failed: (error: unknown) => void;
}
