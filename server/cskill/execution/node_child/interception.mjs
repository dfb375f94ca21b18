// Steps into module loading. On older Nodes that takes a thread, so it is done only where it is needed.

import Module from 'node:module';
import { pathToFileURL } from 'node:url';

/** @import { Settings } from './types.js' */

/** The library's module that lists the providers' models as it loads. */
export const CLIENT = 'utils/LLMClient.mjs';

/**
 * A second instance of that module, for when a skill needs what the first was kept from asking.
 *
 * @param {string} url
 */
export const connectedClient = (url) => `${url}?connected`;

let isIntercepting = false;

/** @param {Settings} settings */
export async function intercept({ library, ploinky, entries, action, replacesModel }) {
    if (isIntercepting) return;
    isIntercepting = true;
    const libraryUrl = library && `${pathToFileURL(library).href}/`;
    const data = { libraryUrl, ploinky, entries, action, replacesModel };
    // Node 26 deprecates `register`, and prints that among the skill's own output.
    const registerHooks = Reflect.get(Module, 'registerHooks');
    if (registerHooks) registerHooks((await import('./hooks.mjs')).synchronousHooks(data));
    else Module.register('./hooks.mjs', import.meta.url, { data });
}
