// Steps into module loading: to serve candidate code as if in place, and to see inside the library's calls.

import fs from 'node:fs';
import Module, { createRequire, register, syncBuiltinESMExports } from 'node:module';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

/** @import { Settings } from './types.js' */

/** The library's module that lists the providers' models as it loads. */
export const CLIENT = 'utils/LLMClient.mjs';

/**
 * A second instance of that module, for when a skill needs what the first was kept from asking.
 *
 * @param {string} url
 */
export const connectedClient = (url) => `${url}?connected`;

/** @param {Settings} settings */
export function intercept({ overlay, library, entries, action, replacesModel }) {
    const libraryUrl = library && `${pathToFileURL(library).href}/`;
    const data = { overlay, libraryUrl, entries, action, replacesModel };
    register('./hooks.mjs', import.meta.url, { data });
    if (Object.keys(overlay).length > 0) overlayFiles(new Map(Object.entries(overlay)));
}

/**
 * The path without symlinks, though its end may not exist.
 *
 * @param {string} path
 * @returns {string}
 */
export function realPath(path) {
    try {
        return fs.realpathSync(path);
    } catch {
        return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
    }
}

/**
 * `require` passes by the hooks, and the library asks `stat` for the entry.
 *
 * @param {Map<string, string>} overlay
 */
function overlayFiles(overlay) {
    /** @param {unknown} file */
    const textOf = (file) => {
        const path = file instanceof URL && file.protocol === 'file:' ? fileURLToPath(file) : file;
        return typeof path === 'string' ? overlay.get(realPath(resolve(path))) : undefined;
    };
    const { stat } = fs.promises;
    const loader = /** @type {any} */ (Module);
    const resolveFilename = loader._resolveFilename;

    createRequire(import.meta.url)('./reading.cjs').readFrom(textOf);
    Object.assign(fs.promises, {
        stat: (/** @type {any} */ file, /** @type {any} */ options) =>
            stat(textOf(file) === undefined ? file : import.meta.filename, options),
    });
    syncBuiltinESMExports();

    loader._resolveFilename = (
        /** @type {string} */ request,
        /** @type {any} */ parent,
        /** @type {any[]} */ ...rest
    ) => {
        try {
            return resolveFilename.call(Module, request, parent, ...rest);
        } catch (error) {
            if (!request.startsWith('.') && !isAbsolute(request)) throw error;
            const base = realPath(resolve(dirname(parent?.filename ?? ''), request));
            const candidates = [base, `${base}.js`, `${base}.json`, join(base, 'index.js')];
            const found = candidates.find((path) => overlay.has(path));
            if (found) return found;
            throw error;
        }
    };
}
