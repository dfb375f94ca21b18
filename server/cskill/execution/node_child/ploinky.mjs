// Finds on this machine what Ploinky would put in an agent's container.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** @import { Ploinky } from './types.js' */

/**
 * The ways to resolve a specifier, in order. With no Ploinky there is only the one that was written.
 *
 * @param {Ploinky | null} ploinky
 * @param {string} specifier
 * @param {string | undefined} parentURL
 */
export function* ploinkyRequests(ploinky, specifier, parentURL) {
    const from = (/** @type {string} */ folder) => pathToFileURL(join(folder, 'index.mjs')).href;
    if (ploinky?.library && specifier.split('/')[0] === ploinky.libraryName) {
        // A package can import itself by its own name, which is not the one that applications use.
        const subpath = specifier.slice(ploinky.libraryName.length);
        yield { specifier: ownName(ploinky.library) + subpath, parentURL: from(ploinky.library) };
    }
    yield { specifier, parentURL };
    if (!ploinky) return;
    const path = specifier.replace(/^file:\/\//, '');
    if (path.startsWith(`${ploinky.code}/`)) {
        yield { specifier: `.${path.slice(ploinky.code.length)}`, parentURL: from(ploinky.agent) };
    } else if (!/^[./]/.test(path)) {
        for (const folder of ploinky.dependencyFolders) yield { specifier, parentURL: from(folder) };
    }
}

/** @param {string} folder */
function ownName(folder) {
    try {
        return String(JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).name);
    } catch {
        return '';
    }
}
