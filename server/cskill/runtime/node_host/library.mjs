// Runs a skill through AchillesAgentLib itself, with the side effects of starting an agent held back.

import { existsSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ask, tell } from './channel.mjs';
import { importOffline, watchModelCalls } from './library-model.mjs';
import { current, describe, nested } from './loader.mjs';
import { Sessions } from './sessions.mjs';

/** @import { Engine, Fields, Generation, Settings, SkillRecord } from './types.js' */

/**
 * @param {Settings} settings
 * @returns {Promise<Engine>}
 */
export async function createEngine(settings) {
    const folder = /** @type {string} */ (settings.library);
    try {
        return await startAgent(folder, settings);
    } catch (error) {
        const { name, message } = describe(error, 'load');
        const reason = `${name ? `${name}: ` : ''}${message}`.replace(/\.?$/, '.');
        const advice = 'Mend its installation, or run with `--engine builtin`.';
        throw Object.assign(new Error(`Cannot use the library in ${folder}. ${reason} ${advice}`), {
            stack: '',
        });
    }
}

/**
 * @param {string} folder
 * @param {Settings} settings
 * @returns {Promise<Engine>}
 */
async function startAgent(folder, settings) {
    // It would write debuglogs/ into the workspace. Unset is not enough: the library reads `.env`.
    process.env.ACHILLES_DEBUG = 'false';
    const index = ['index.mjs', 'index.js'].map((name) => join(folder, name)).find(existsSync);
    const { library, postponed } = await importOffline(
        pathToFileURL(index ?? join(folder, 'index.mjs')).href,
    );
    const generation = settings.generations.find((name) => library[settings.agentClasses[name]]);
    if (!generation)
        throw new Error(`It exports neither ${Object.values(settings.agentClasses).join(' nor ')}.`);

    holdBackTables(library.DBTableSkillsSubsystem?.prototype);
    const llmAgentOptions = watchModelCalls(library, { folder, postponed, replaced: settings.replacesModel });
    const Agent = library[settings.agentClasses[generation]];
    const options = { startDir: settings.startDir, llmAgentOptions };
    const agent =
        generation === 'main' ? new Agent(options) : await withoutGenerator(Agent, options, settings);

    // The one method through which every call of a skill passes.
    const methods = generation === 'main' ? ['executeSkill'] : ['executeWithReviewMode', 'executePrompt'];
    const method = methods.find((name) => agent[name]);
    if (!method) throw new Error(`Its agent has no method ${methods.join(' or ')}.`);
    const run = agent[method].bind(agent);
    watchSkillCalls(agent, method, generation);
    return {
        sessions: new Sessions(agent.getSessionMemory && agent),
        execute({ record }, prompt, options) {
            const name = nameOf(agent, record);
            return generation === 'main'
                ? run(name, prompt, options)
                : run(prompt, { ...options, skillName: name });
        },
    };
}

/**
 * Preparing a table skill generates code, and a faulty one ends the process.
 *
 * @param {Fields} [subsystem]
 */
function holdBackTables(subsystem) {
    if (!subsystem) return;
    subsystem.prepareSkill = async () => {};
    subsystem.executeSkillPrompt = async () => {
        throw new Error('A run cannot call a table skill (tskill.md), because preparing one generates code.');
    };
}

/**
 * The recursive agent starts to generate as it is constructed, and warns of each skill if it cannot.
 *
 * @param {any} Agent
 * @param {Fields} options
 * @param {Settings} settings
 */
async function withoutGenerator(Agent, options, { generator }) {
    /** @type {Console} */
    const logger = { ...console, warn() {} };
    const skillFilter = (/** @type {SkillRecord} */ { skillDir }) => basename(skillDir) !== generator;
    const agent = new Agent({ ...options, logger, skillFilter });
    await agent.awaitPreparations?.();
    logger.warn = (...parts) => String(parts[0]).includes(generator) || console.warn(...parts);
    return agent;
}

/**
 * A name that reaches the very skill that was asked for, even if the agent would not find it by itself.
 *
 * @param {Fields} agent
 * @param {SkillRecord} wanted
 */
function nameOf(agent, wanted) {
    const isWanted = (/** @type {SkillRecord | null} */ record) =>
        record?.type === wanted.type && realpathSync(record.skillDir) === realpathSync(wanted.skillDir);
    const name = [wanted.shortName, wanted.name].find((candidate) =>
        isWanted(agent.getSkillRecord(candidate)),
    );
    if (name) return name;
    const rival = agent.getSkillRecord(wanted.shortName);
    const why = rival ? `gives this name to ${rival.skillDir}` : 'does not discover this skill';
    tell('note', {
        text: `An agent started in ${agent.startDir} ${why}, so cskill registered it for this run.`,
    });
    if (agent.registerSkillFromDirectory) agent.registerSkillFromDirectory(wanted.skillDir);
    else agent._registerSkill({ ...wanted, descriptor: null, preparedConfig: null });
    return wanted.name;
}

/**
 * @param {Fields} agent
 * @param {string} method
 * @param {Generation} generation
 */
function watchSkillCalls(agent, method, generation) {
    const original = agent[method];
    /** @param {any[]} parameters */
    async function watched(...parameters) {
        const [skill, prompt] =
            generation === 'main' ? parameters : [parameters[1]?.skillName, parameters[0]];
        const caller = { name: String(skill || '(planning)'), depth: current().depth, site: new Error() };
        // Registering a skill calls the generator, which is no call of the skill's.
        if (parameters[1]?.skipPreparationAwait) return original.apply(agent, parameters);
        const text = typeof prompt === 'string' ? prompt : '';
        const call = await ask('begin', {
            kind: 'skill',
            name: caller.name,
            depth: caller.depth,
            prompt: text,
        });
        return nested({ ...caller, call }, () => original.apply(agent, parameters));
    }
    Object.defineProperty(agent, method, { value: watched, writable: true, configurable: true });
}
