// The module hooks that `interception.mjs` registers. Node runs them in a thread of their own.

import { fileURLToPath, pathToFileURL } from 'node:url';
import { CLIENT, connectedClient, realPath } from './interception.mjs';

/** @import { Settings } from './types.js' */

const LOADER = new URL('./loader.mjs', import.meta.url).href;

/** @type {Pick<Settings, 'overlay' | 'entries' | 'action' | 'replacesModel'> & { libraryUrl: string | null }} */
let settings;

/** @param {typeof settings} data */
export function initialize(data) {
    settings = data;
}

/** @type {import('node:module').ResolveHook} */
export async function resolve(specifier, context, nextResolve) {
    if (isLibraryLoadingAnEntry(specifier, context.parentURL))
        return { url: standIn(specifier), shortCircuit: true };
    try {
        const resolved = await nextResolve(specifier, context);
        return isSkillLoadingTheClient(resolved.url, context.parentURL)
            ? { ...resolved, url: connectedClient(resolved.url) }
            : resolved;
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
    const loaded = await nextLoad(url, given);
    // A CommonJS module whose source comes from a hook gets a lesser `require` than it would in place.
    return { ...loaded, source: loaded.format === 'commonjs' ? undefined : source };
}

/**
 * @param {string} specifier
 * @param {string} [parent]
 */
function isLibraryLoadingAnEntry(specifier, parent) {
    if (!isTheLibrarys(parent) || !specifier.startsWith('file:')) return false;
    return settings.entries.some((entry) => new URL(specifier).pathname.endsWith(`/${entry}`));
}

/**
 * @param {string} url
 * @param {string} [parent]
 */
function isSkillLoadingTheClient(url, parent) {
    return !settings.replacesModel && url === settings.libraryUrl + CLIENT && !isTheLibrarys(parent);
}

/**
 * Skills that lie inside the library's folder are not.
 *
 * @param {string} [url]
 */
function isTheLibrarys(url = '') {
    const { libraryUrl } = settings;
    if (!libraryUrl || !url.startsWith(libraryUrl)) return false;
    return !`/${url.slice(libraryUrl.length)}`.includes('/skills/');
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
