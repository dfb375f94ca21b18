// The module hooks that `interception.mjs` registers. Older Nodes call them in a thread of their own and
// await each step, and newer ones call them directly. So each hook is a generator that yields its steps.

import { CLIENT, connectedClient } from './interception.mjs';
import { ploinkyRequests } from './ploinky.mjs';

/** @import { Settings } from './types.js' */

const LOADER = new URL('./loader.mjs', import.meta.url).href;

/** @type {Pick<Settings, 'ploinky' | 'entries' | 'action' | 'replacesModel'> & { libraryUrl: string | null }} */
let settings;

/** @param {typeof settings} data */
export function initialize(data) {
    settings = data;
}

/** @typedef {(subject: string, context: any) => Generator<[string, any], any, any>} Steps */
/** @typedef {(subject: string, context: any, next: (subject: string, context: any) => any) => any} Hook */

export const resolve = awaiting(resolving);

/** @param {typeof settings} data */
export function synchronousHooks(data) {
    initialize(data);
    return { resolve: direct(resolving) };
}

/** @type {(steps: Steps) => Hook} */
function direct(steps) {
    return (subject, context, next) => {
        const work = steps(subject, context);
        for (let step = work.next(); ; ) {
            if (step.done) return step.value;
            let answer;
            try {
                answer = next(...step.value);
            } catch (error) {
                step = work.throw(error);
                continue;
            }
            step = work.next(answer);
        }
    };
}

/** @type {(steps: Steps) => Hook} */
function awaiting(steps) {
    return async (subject, context, next) => {
        const work = steps(subject, context);
        let step = work.next();
        while (!step.done) {
            step = await Promise.resolve(next(...step.value)).then(
                (answer) => work.next(answer),
                (error) => work.throw(error),
            );
        }
        return step.value;
    };
}

/** @type {Steps} */
function* resolving(specifier, context) {
    const { parentURL } = context;
    if (isLibraryLoadingAnEntry(specifier, parentURL)) return { url: standIn(specifier), shortCircuit: true };
    let failure;
    for (const request of ploinkyRequests(settings.ploinky, specifier, parentURL)) {
        try {
            const resolved = yield [request.specifier, { ...context, parentURL: request.parentURL }];
            return isSkillLoadingTheClient(resolved.url, parentURL)
                ? { ...resolved, url: connectedClient(resolved.url) }
                : resolved;
        } catch (error) {
            failure ??= error;
        }
    }
    throw failure;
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
