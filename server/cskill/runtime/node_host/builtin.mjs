// cskill's own runtime: the arguments of each generation, and calls between skills.

import { pathToFileURL } from 'node:url';
import { createAgents } from './agents.mjs';
import { ask, portable } from './channel.mjs';
import { current, invoke, nested } from './loader.mjs';
import { Sessions } from './sessions.mjs';

/** @import { Engine, Fields, Settings, Target } from './types.js' */

// An `import` of this module would load all its lazy parts, and slow every run.
const { statSync } = process.getBuiltinModule('node:fs');

/**
 * @param {Settings} settings
 * @returns {Engine}
 */
export function createEngine(settings) {
    const isRecursive = settings.generations.includes('recursive');
    const isMain = settings.generations.includes('main');
    const sessions = new Sessions();
    const { supplied, isDisabled } = createAgents(settings, sessions, callSkill);

    /**
     * The order matters: a key of the context replaces any field that is set before it is copied.
     *
     * @param {string} promptText
     * @param {Fields} options
     */
    function argumentsFor(promptText, options) {
        /** @type {Fields} */
        const args = { promptText, ...supplied };
        let context = options.context || {};
        if (isRecursive && !context.sessionMemory)
            context = { ...context, sessionMemory: sessions.of(context) };
        if (isMain && Object.hasOwn(options, 'model')) args.model = options.model;
        if (isMain && options.signal) context.signal = options.signal;
        Object.assign(args, context, { context });
        if (isRecursive)
            Object.assign(args, { user: context.user || null, attachments: context.attachments || [] });
        return args;
    }

    /** @param {string} entry */
    function urlOf(entry) {
        const url = pathToFileURL(entry).href;
        if (isRecursive) return url;
        // Visible to a skill: in `import.meta.url`, and in that importing its own entry runs it again.
        return `${url}?mtime=${Math.trunc(statSync(entry, { throwIfNoEntry: false })?.mtimeMs ?? 0)}`;
    }

    /**
     * @param {Target} target
     * @param {string} prompt
     * @param {Fields} options
     */
    async function executeInPython(target, prompt, { context, model, signal }) {
        const memory = context?.sessionMemory;
        const session = memory instanceof Map ? { wantsSession: true, session: sessions.idOf(memory) } : {};
        const data = Object.entries(context ?? {}).filter(([key]) => !(key in supplied));
        const call = { target, prompt, model, context: portable(Object.fromEntries(data)), ...session };
        const activation = current();
        const execution = {
            ...call,
            depth: activation.depth,
            abortable: Boolean(signal),
            memory: sessions.changes(),
        };
        const ending = await ask('forward', execution, signal);
        sessions.apply(ending.memory);
        Object.assign(activation, { json: ending.result, failure: ending.failure });
        if (ending.failure) throw new Error(ending.failure.message);
        return JSON.parse(ending.result);
    }

    /**
     * As in the library, the caller learns neither the class nor the stack of an error.
     *
     * @type {Engine['execute']}
     */
    async function execute(target, prompt, options) {
        const activation = current();
        let result, thrown;
        try {
            result = await (target.language === 'python'
                ? executeInPython(target, prompt, options)
                : invoke(urlOf(target.entry), settings.action, argumentsFor(prompt, options)));
        } catch (error) {
            if (!activation.failure) throw error;
            thrown = /** @type {Error | undefined} */ (error);
        }
        if (activation.failure?.phase === 'result') throw new TypeError(activation.failure.message);
        if (activation.failure) throw new Error(`Execution failed: ${thrown?.message}`);
        return result;
    }

    /**
     * @param {unknown} name
     * @param {unknown} prompt
     * @param {Fields} options
     */
    async function callSkill(name, prompt, options) {
        if (typeof prompt !== 'string') {
            throw new TypeError(`The prompt for a skill must be a string, but its type is ${typeof prompt}.`);
        }
        const caller = { name: String(name), depth: current().depth, site: new Error() };
        /** @type {{ call: number, target: Target }} */
        const { call, target } = await ask('enter', { name: caller.name, depth: caller.depth, prompt });
        const result = await nested({ ...caller, call }, async () => {
            if (isDisabled(target.record)) throw new Error(`The skill \`${caller.name}\` is disabled.`);
            return execute(target, prompt, options);
        });
        return { skill: target.record.name, preparedConfig: target.record.preparedConfig, result };
    }

    return { sessions, execute };
}
