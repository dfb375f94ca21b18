// Once anyone registers module hooks, imports are resolved in a thread of their own. Older Nodes set that up
// before `preload.cjs` runs there, so this first hook leads its answers into the scratch copy.

import fs from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';

/** @type {import('node:module').ResolveHook} */
export async function resolve(specifier, context, next) {
    const found = await next(specifier, context);
    if (!found.url.startsWith('file:')) return found;
    const path = fileURLToPath(found.url);
    const meant = fs.realpathSync(path);
    if (meant === fs.realpathSync.native(path)) return found;
    const { search, hash } = new URL(found.url);
    return { ...found, url: pathToFileURL(meant).href + search + hash };
}
