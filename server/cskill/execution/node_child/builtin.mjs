// cskill's own runtime: the arguments of each profile, and calls between skills.

import { createAgents } from './agents.mjs';
import { ask, builtIn, portable } from './channel.mjs';
import { current, invoke, nested, place, urlWithTime } from './loader.mjs';
import { Sessions } from './sessions.mjs';

const { pathToFileURL } = builtIn('node:url');

/** @import { Engine, Fields, Settings, Target } from './types.js' */


/**
 * @param {Settings} settings
 * @returns {Engine}
 */
export function createEngine(settings) {
    const { profiles } = settings;
    const fields = new Set(profiles.flatMap((profile) => profile.arguments));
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
        if (fields.has('sessionMemory') && !context.sessionMemory)
            context = { ...context, sessionMemory: sessions.of(context) };
        if (fields.has('model') && Object.hasOwn(options, 'model')) args.model = options.model;
        if (fields.has('signal') && options.signal) context.signal = options.signal;
        if (profiles.some((profile) => profile.copiesContext)) Object.assign(args, context);
        args.context = context;
        if (fields.has('sessionMemory')) args.sessionMemory = context.sessionMemory;
        if (fields.has('user')) args.user = context.user || null;
        if (fields.has('attachments')) args.attachments = context.attachments || [];
        return args;
    }

    /** @param {string} entry */
    function urlOf(entry) {
        return profiles.every((profile) => profile.escapesEntryPath) ? urlWithTime(entry) : pathToFileURL(entry).href;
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
            ...place(),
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
        const { call, target } = await ask('enter', { name: caller.name, ...place(), prompt });
        const result = await nested({ ...caller, call }, async () => {
            if (isDisabled(target.record)) throw new Error(`The skill \`${caller.name}\` is disabled.`);
            return execute(target, prompt, options);
        });
        return { skill: target.record.name, preparedConfig: target.record.preparedConfig, result };
    }

    const agent = supplied[profiles.findLast((profile) => profile.agentField)?.agentField ?? 'llmAgent'];
    return { agent, sessions, execute };
}
