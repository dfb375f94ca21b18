// Records what the library's planners are offered and what they choose, and has each kind take scripted choices.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ask, tell } from './channel.mjs';
import { activate, current, describe, place } from './loader.mjs';

/** @import { Fields, Settings } from './types.js' */

const LAST_TOOLS = ['final_answer', 'cannot_complete'];
/** Every session has these, besides the skills. */
const OWN_TOOLS = [...LAST_TOOLS, 'clarify_context', 'assign'];

/** @type {WeakSet<object>} */
const prompted = new WeakSet();
/**
 * For each registry of commands that is watched, whether it records those that it runs.
 *
 * @type {WeakMap<object, boolean>}
 */
const recordsSteps = new WeakMap();

/**
 * @param {string} folder
 * @param {Settings} settings
 */
export async function watchPlanners(folder, { sessionModules, isScripted }) {
    for (const path of sessionModules.map((name) => join(folder, name)).filter(existsSync)) {
        for (const { prototype } of Object.values(await import(pathToFileURL(path).href))) {
            if (prototype?.newPrompt) watchSession(prototype, isScripted);
        }
    }
}

/** @param {Fields} session */
function offeredTo(session) {
    return Object.keys(session.tools ?? session.skillsDescription ?? {}).filter((name) => !OWN_TOOLS.includes(name));
}

/**
 * @param {Fields} prototype
 * @param {boolean} isScripted
 */
function watchSession(prototype, isScripted) {
    const { newPrompt, _executeTool } = prototype;

    prototype.newPrompt = function (/** @type {unknown[]} */ ...parameters) {
        // A session that another starts by itself, rather than through a tool, prepares for it.
        const name = (_executeTool ? 'loop' : 'sop') + (current().role === 'planner' ? ' preparation' : '');
        const call = { name, prompt: parameters[0], offered: offeredTo(this), isResumed: prompted.has(this) };
        prompted.add(this);
        return recorded('planner', call, async () => [await newPrompt.apply(this, parameters), this.getLastResult?.()]);
    };

    if (_executeTool) {
        prototype._executeTool = function (/** @type {any[]} */ ...parameters) {
            const [name, prompt] = parameters;
            const rejected = this.tools?.[name] ? undefined : notOffered(this, name);
            return recorded('step', { name, prompt, rejected }, async () => [await _executeTool.apply(this, parameters)]);
        };
    }

    if (prototype._generatePlanFromEnglish) watchPlans(prototype, isScripted);
}

/**
 * @param {Fields} prototype
 * @param {boolean} isScripted
 */
function watchPlans(prototype, isScripted) {
    const { _generatePlanFromEnglish: generate, _runPlan: run, _validatePlanCommands: validate } = prototype;

    // The session drops a plan that it cannot read, and only asks again.
    /** @type {(plan: unknown, verdict: Fields, advice?: string) => Fields} */
    const watchedVerdict = (plan, verdict, advice = '') => {
        const reason = /^plan-error:(.*)/s.exec(verdict?.failures?.[0]?.reason)?.[1];
        const rejected = reason && `The planner's reply is no plan that the session can run: ${reason}${advice}`;
        if (rejected) void recorded('step', { name: 'plan', prompt: plan, rejected }, async () => []);
        return verdict;
    };
    prototype._runPlan = async function (/** @type {unknown} */ plan) {
        const isPrepared = !validate && this.preparationContextText?.trim();
        const advice = isPrepared ? ". This library puts the preparation's answer in front, so that must be a plan too." : '';
        return watchedVerdict(plan, await run.call(this, plan), advice);
    };
    if (validate) {
        prototype._validatePlanCommands = function (/** @type {unknown} */ plan) {
            return watchedVerdict(plan, validate.call(this, plan));
        };
    }

    // An SOP planner answers with one plan, but only running a step shows which replies its skills take.
    // Each scripted choice runs as a plan of one line, so the replies keep the order that they have in a loop.
    prototype._generatePlanFromEnglish = async function (/** @type {unknown[]} */ ...parameters) {
        const known = [...OWN_TOOLS, ...offeredTo(this)];
        const rejection = (/** @type {string} */ name) => (known.includes(name) ? undefined : notOffered(this, name));
        for (;;) {
            const plan = await generate.apply(this, parameters);
            const choice = isScripted && choiceIn(plan);
            const areRecorded = watchCommands(this.commandsRegistry, !choice, rejection);
            if (!choice) {
                for (const [, , name, prompt] of String(plan).matchAll(/^[ \t]*@\S+[ \t]+(["']?)(\S+)\1[ \t]*(.*)$/gm)) {
                    const rejected = rejection(name);
                    if (rejected || !areRecorded) await recorded('step', { name, prompt, rejected }, async () => []);
                }
                return plan;
            }
            const { tool, prompt } = choice;
            const [isLast, rejected] = [LAST_TOOLS.includes(tool), rejection(tool)];
            const line = `@${isLast ? 'lastAnswer' : 'step'} ${tool} ${quoted(prompt)}`;
            const take = async () => (isLast || rejected ? [] : [await this._runPlan(line)]);
            await recorded('step', { name: tool, prompt, rejected }, take);
            if (isLast) return line;
        }
    };
}

/**
 * Records each step of a whole plan as it runs, so that the skill that it calls stands below it.
 *
 * A step is a line `@name skill arguments…`, and its prompt is the arguments joined by spaces. An unquoted
 * `$name` waits for that step's result, and steps that need no other run at the same time. If a step fails,
 * the session asks for a new plan, up to three in all.
 *
 * @param {Fields | null | undefined} registry A session that only plans has none.
 * @param {boolean} isWholePlan
 * @param {(name: string) => string | undefined} rejection
 */
function watchCommands(registry, isWholePlan, rejection) {
    if (!registry) return false;
    if (!recordsSteps.has(registry)) {
        const execute = registry.executeCommand.bind(registry);
        registry.executeCommand = (/** @type {Fields} */ payload, /** @type {unknown} */ responder) => {
            const { command: name, args = [] } = payload;
            if (!recordsSteps.get(registry) || rejection(name)) return execute(payload, responder);
            return recorded('step', { name, prompt: args.join(' ') }, async () => [await execute(payload, responder)]);
        };
    }
    recordsSteps.set(registry, isWholePlan);
    return true;
}

/**
 * @param {string} reply
 * @returns {{ tool: string, prompt: string } | null}
 */
function choiceIn(reply) {
    try {
        const { tool, toolPrompt: prompt } = JSON.parse(reply);
        return typeof tool === 'string' && typeof prompt === 'string' ? { tool, prompt } : null;
    } catch {
        return null;
    }
}

/**
 * A plan knows fewer escapes than JSON, and takes every other character as it is.
 *
 * @param {string} text
 */
function quoted(text) {
    return `"${text.replace(/["\\\n\r]/g, (character) => JSON.stringify(character).slice(1, -1))}"`;
}

/**
 * @param {Fields} session
 * @param {string} name
 */
function notOffered(session, name) {
    return `The planner chose \`${name}\`, which it was not offered. It had ${offeredTo(session).join(', ') || 'no skill'}.`;
}

/**
 * @param {'planner' | 'step'} kind
 * @param {{ name: string, prompt: unknown, offered?: string[], rejected?: string, isResumed?: boolean }} call
 * @param {() => Promise<unknown[]>} work Gives the value to return, and then the reply to record.
 */
async function recorded(kind, { name, prompt, rejected, ...more }, work) {
    const { depth, isOwnCode } = current();
    const text = typeof prompt === 'string' ? prompt : (JSON.stringify(prompt) ?? '');
    const call = await ask('begin', { kind, name: String(name), prompt: text, rejected, ...more, ...place() });
    try {
        const [value, reply] = await activate({ depth, parent: call, role: kind, isOwnCode }, work);
        tell('end', { call, error: rejected, reply: typeof reply === 'string' ? reply : null });
        return value;
    } catch (thrown) {
        tell('end', { call, error: rejected ?? describe(thrown, 'action').message });
        throw thrown;
    }
}
