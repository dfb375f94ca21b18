// Records what the library's planners are offered, and what they choose.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ask, tell } from './channel.mjs';
import { activate, current, describe, place } from './loader.mjs';

/** @import { Fields, Settings } from './types.js' */

/** Every session has these, besides the skills. */
const OWN_TOOLS = ['final_answer', 'cannot_complete', 'clarify_context', 'assign'];

/**
 * @param {string} folder
 * @param {Settings} settings
 */
export async function watchPlanners(folder, { sessionModules }) {
    for (const path of sessionModules.map((name) => join(folder, name)).filter(existsSync)) {
        for (const { prototype } of Object.values(await import(pathToFileURL(path).href))) {
            if (prototype?.newPrompt) watchSession(prototype);
        }
    }
}

/** @param {Fields} session */
function offeredTo(session) {
    return Object.keys(session.tools ?? session.skillsDescription ?? {}).filter((name) => !OWN_TOOLS.includes(name));
}

/** @param {Fields} prototype */
function watchSession(prototype) {
    const { newPrompt, _executeTool, _generatePlanFromEnglish } = prototype;

    prototype.newPrompt = function (/** @type {unknown[]} */ ...parameters) {
        // A session that another starts by itself, rather than through a tool, prepares for it.
        const name = (_executeTool ? 'loop' : 'sop') + (current().role === 'planner' ? ' preparation' : '');
        const call = { name, prompt: parameters[0], offered: offeredTo(this) };
        return recorded('planner', call, async () => [await newPrompt.apply(this, parameters), this.getLastResult?.()]);
    };

    if (_executeTool) {
        prototype._executeTool = function (/** @type {any[]} */ ...parameters) {
            const [name, prompt] = parameters;
            const error = this.tools?.[name] ? undefined : notOffered(this, name);
            return recorded('step', { name, prompt, error }, async () => [await _executeTool.apply(this, parameters)]);
        };
    }

    if (_generatePlanFromEnglish) {
        prototype._generatePlanFromEnglish = async function (/** @type {unknown[]} */ ...parameters) {
            const plan = await _generatePlanFromEnglish.apply(this, parameters);
            const known = [...OWN_TOOLS, ...offeredTo(this)];
            for (const [, name, prompt] of String(plan).matchAll(/^[ \t]*@\S+[ \t]+(\S+)[ \t]*(.*)$/gm)) {
                const error = known.includes(name) ? undefined : notOffered(this, name);
                await recorded('step', { name, prompt, error }, async () => []);
            }
            return plan;
        };
    }
}

/**
 * The library only asks the planner again, so nothing else would show this.
 *
 * @param {Fields} session
 * @param {string} name
 */
function notOffered(session, name) {
    const text = `The planner chose \`${name}\`, which it was not offered. It had ${offeredTo(session).join(', ') || 'no skill'}.`;
    tell('note', { text });
    return text;
}

/**
 * @param {'planner' | 'step'} kind
 * @param {{ name: string, prompt: unknown, offered?: string[], error?: string }} call
 * @param {() => Promise<unknown[]>} work Gives the value to return, and then the reply to record.
 */
async function recorded(kind, { name, prompt, offered, error }, work) {
    const { depth } = place();
    const text = typeof prompt === 'string' ? prompt : (JSON.stringify(prompt) ?? '');
    const call = await ask('begin', { kind, name: String(name), prompt: text, offered, ...place() });
    try {
        const [value, reply] = await activate({ depth, parent: call, role: kind }, work);
        tell('end', { call, error, reply: typeof reply === 'string' ? reply : null });
        return value;
    } catch (thrown) {
        tell('end', { call, error: error ?? describe(thrown, 'action').message });
        throw thrown;
    }
}
