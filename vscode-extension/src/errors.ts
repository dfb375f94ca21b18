/** Button titles, and what each does. */
export type Actions = Record<string, () => unknown>;

/** A failure that is the user's to fix, with the buttons that lead out of it. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly actions: Actions = {},
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
