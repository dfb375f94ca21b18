// Runs the modules that do the host's part.

import { pathToFileURL } from 'node:url';
import { describe, revealPosition } from './loader.mjs';

/** @import { Failure, Fields } from './types.js' */

/**
 * `supplied` is what the modules returned, or put in the context themselves.
 *
 * @param {string[]} modules
 * @param {{ startDir: string, context: Fields, agent: unknown }} args
 * @returns {Promise<{ supplied?: Fields, failure?: Failure }>}
 */
export async function runSetups(modules, args) {
    const { context } = args;
    const before = { ...context };
    for (const module of modules) {
        try {
            const exported = await import(pathToFileURL(module).href);
            const setup = exported.setup ?? exported.default?.setup;
            if (typeof setup !== 'function') throw new Error('The module exports no `setup` function.');
            const returned = (await setup({ ...args })) ?? {};
            if (typeof returned !== 'object' || Array.isArray(returned)) {
                throw new Error('`setup` must return an object, or nothing.');
            }
            Object.assign(context, returned);
        } catch (error) {
            if (error instanceof SyntaxError) await revealPosition(error);
            return { failure: { ...describe(error, 'setup'), module } };
        }
    }
    return { supplied: Object.fromEntries(Object.entries(context).filter(([key, value]) => before[key] !== value)) };
}
