/**
 * Times the refreshes of a tree view. If one reaches the window together with the first rows, VS Code keeps
 * those rows and loses their children.
 */
export class Refreshes<T> {
  /** Until then there is nothing to refresh. */
  wasRead = false;

  constructor(
    /** Ends when the window has had all that was sent before. */
    private readonly roundTrip: () => PromiseLike<unknown>,
    private readonly send: (rows?: T[]) => void,
  ) {}

  async request(rows?: T[]): Promise<void> {
    if (!this.wasRead) return;
    await this.roundTrip();
    this.send(rows);
  }
}
