// The module hooks that `interception.mjs` registers. Node runs them in a thread of their own.

import { fileURLToPath, pathToFileURL } from 'node:url';
import { realPath } from './interception.mjs';

const LOADER = new URL('./loader.mjs', import.meta.url).href;

/** @type {{ overlay: Record<string, string>, libraryUrl: string | null, entries: string[], action: string }} */
let settings;

/** @param {typeof settings} data */
export function initialize(data) {
    settings = data;
}

/** @type {import('node:module').ResolveHook} */
export async function resolve(specifier, context, nextResolve) {
    if (isLibraryLoadingAnEntry(specifier, context.parentURL)) return { url: standIn(specifier), shortCircuit: true };
    try {
        return await nextResolve(specifier, context);
    } catch (error) {
        const { code, url } = /** @type {{ code?: string, url?: string }} */ (error);
        if (code !== 'ERR_MODULE_NOT_FOUND' || !url) throw error;
        const path = realPath(fileURLToPath(url));
        if (!Object.hasOwn(settings.overlay, path)) throw error;
        return { url: pathToFileURL(path).href + new URL(url).search, shortCircuit: true };
    }
}

/** @type {import('node:module').LoadHook} */
export async function load(url, context, nextLoad) {
    const source = url.startsWith('file:') ? settings.overlay[fileURLToPath(url)] : undefined;
    if (source === undefined) return nextLoad(url, context);
    // Given the source, Node still decides the format and checks the import's attributes.
    const given = { ...context, source };
    return { ...(await nextLoad(url, given)), source };
}

/**
 * @param {string} specifier
 * @param {string} [parent]
 */
function isLibraryLoadingAnEntry(specifier, parent) {
    const { libraryUrl, entries } = settings;
    if (!libraryUrl || !parent?.startsWith(libraryUrl) || !specifier.startsWith('file:')) return false;
    const fromASkill = `/${parent.slice(libraryUrl.length)}`.includes('/skills/');
    return !fromASkill && entries.some((entry) => new URL(specifier).pathname.endsWith(`/${entry}`));
}

/**
 * A module whose action goes through our loader, which keeps the errors that the library throws away.
 *
 * @param {string} entry
 */
function standIn(entry) {
    const [loader, url, name] = [LOADER, entry, settings.action].map((text) => JSON.stringify(text));
    const source = `import { invoke } from ${loader};
        export const ${settings.action} = (args) => invoke(${url}, ${name}, args);`;
    return `data:text/javascript,${encodeURIComponent(source)}`;
}
