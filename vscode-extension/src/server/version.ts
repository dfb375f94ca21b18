const PROTOCOL = 1;
/** The first revision that has all of `protocol.ts`. No older server is used, so nothing there needs a default. */
const REVISION = 6;

/** What a server says of itself, under `capabilities.experimental`. */
export interface Experimental {
  cskill?: { protocol: number; revision?: number };
}

/** Why the extension cannot work with a server, if it cannot. */
export function mismatch(experimental: Experimental | undefined): "old" | "new" | undefined {
  const { protocol = 0, revision = 1 } = experimental?.cskill ?? {};
  if (protocol > PROTOCOL) return "new";
  return protocol < PROTOCOL || revision < REVISION ? "old" : undefined;
}
