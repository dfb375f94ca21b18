// Runs a skill through AchillesAgentLib itself, with the side effects of starting an agent held back.

import { existsSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { tell } from './channel.mjs';
import { intercept } from './interception.mjs';
import { keepResults, loadEntries, watchChosenSkills, watchSkillCalls } from './library-calls.mjs';
import { importOffline, watchModelCalls } from './library-model.mjs';
import { watchPlanners } from './library-planners.mjs';
import { prepareTablesOnDemand } from './library-tables.mjs';
import { current, describe } from './loader.mjs';
import { Sessions } from './sessions.mjs';

/** @import { Engine, Fields, HostAsk, Settings, SkillRecord } from './types.js' */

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
        const advice = `Fix its installation, or ${settings.useBuiltIn}.`;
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
    const profile = settings.profiles.find(({ agentClass }) => library[agentClass]);
    if (!profile) throw new Error(`It exports no ${settings.profiles.map((it) => it.agentClass).join(' or ')}.`);

    prepareTablesOnDemand(library.DBTableSkillsSubsystem?.prototype, settings);
    await watchPlanners(folder, settings);
    const llmAgentOptions = watchModelCalls(library, { folder, postponed, replaced: settings.replacesModel });
    const Agent = library[profile.agentClass];
    const options = { startDir: settings.startDir, llmAgentOptions };
    const agent = profile.generatesAtStart ? await withoutGenerator(Agent, options, settings) : new Agent(options);
    const takesNameFirst = profile.skillCall === 'executeSkill';

    // The one method through which every call of a skill passes.
    const methods = takesNameFirst ? ['executeSkill'] : ['executeWithReviewMode', 'executePrompt'];
    const method = methods.find((name) => agent[name]);
    if (!method) throw new Error(`Its agent has no method ${methods.join(' or ')}.`);
    for (const record of settings.hostSkills) if (!isRegistered(agent, record)) register(agent, record);
    const takesEntries = loadEntries(agent, profile, settings);
    if (!takesEntries || (postponed && !settings.replacesModel)) await intercept(settings);

    const run = keepResults(agent[method].bind(agent));
    const plan = takesNameFirst ? keepResults((...parameters) => agent.executePrompt(...parameters)) : run;
    watchSkillCalls(agent, method, takesNameFirst);
    return {
        agent,
        sessions: new Sessions(agent.getSessionMemory && agent),
        execute({ record }, prompt, options, hostAsk) {
            if (record.type !== 'cskill') current().phase = 'action';
            if (record.type === 'agent') {
                watchChosenSkills(agent);
                if (!hostAsk) return plan(prompt, options);
                return askAsTheHost(hostAsk, { agent, prompt, startDir: settings.startDir, ...options });
            }
            const name = nameOf(agent, record);
            return takesNameFirst ? run(name, prompt, options) : run(prompt, { ...options, skillName: name });
        },
    };
}

/** @type {(hostAsk: HostAsk, args: Fields) => Promise<unknown>} */
const askAsTheHost = keepResults(async (hostAsk, args) => {
    const outcome = await hostAsk(args);
    if (outcome !== undefined) return outcome;
    current().phase = 'result';
    throw new Error("The set-up's `ask` returned undefined. Is a `return` missing?");
});

/**
 * This agent starts to generate as it is constructed, and warns of each skill if it cannot.
 *
 * @param {any} Agent
 * @param {Fields} options
 * @param {Settings} settings
 */
async function withoutGenerator(Agent, options, { generator }) {
    /** @type {Console} */
    const logger = { ...console, warn() {} };
    const skillFilter = (/** @type {SkillRecord} */ { skillDir }) => basename(skillDir) !== generator;
    keepModelFromGenerator(Agent.prototype, generator);
    const agent = new Agent({ ...options, logger, skillFilter });
    await agent.awaitPreparations?.();
    logger.warn = (...parts) => String(parts[0]).includes(generator) || console.warn(...parts);
    return agent;
}

/**
 * Earlier commits have no generator skill to leave out. They hand it the model as they register a skill.
 *
 * @param {Fields} prototype
 * @param {string} generator
 */
function keepModelFromGenerator(prototype, generator) {
    const register = prototype._registerSkill;
    if (!register) return;
    const refuse = () => Promise.reject(new Error(`cskill does not run ${generator}.`));
    prototype._registerSkill = function (/** @type {SkillRecord} */ record) {
        if (record.type !== 'cskill' && record.type !== 'orchestrator') return register.call(this, record);
        const own = { llmAgent: this.llmAgent, logger: this.logger };
        const silent = { ...own.logger, log() {}, info() {}, warn() {}, error() {} };
        Object.assign(this, { llmAgent: { executePrompt: refuse, complete: refuse }, logger: silent });
        try {
            return register.call(this, record);
        } finally {
            Object.assign(this, own);
        }
    };
}

/**
 * A name that reaches the very skill that was asked for, even if the agent would not find it by itself.
 *
 * @param {Fields} agent
 * @param {SkillRecord} wanted
 */
function nameOf(agent, wanted) {
    const name = [wanted.shortName, wanted.name].find((candidate) => isSame(agent.getSkillRecord(candidate), wanted));
    if (name) return name;
    const rival = agent.getSkillRecord(wanted.shortName);
    const why = rival ? `gives this name to ${rival.skillDir}` : 'does not discover this skill';
    tell('note', {
        text: `An agent started in ${agent.startDir} ${why}, so cskill registered it for this run.`,
    });
    register(agent, wanted);
    return wanted.name;
}

/** @type {(record: SkillRecord | null, wanted: SkillRecord) => boolean} */
const isSame = (record, wanted) =>
    record?.type === wanted.type && realpathSync(record.skillDir) === realpathSync(wanted.skillDir);

/** @type {(agent: Fields, wanted: SkillRecord) => boolean} */
const isRegistered = (agent, wanted) => isSame(agent.getSkillRecord(wanted.name), wanted);

/**
 * @param {Fields} agent
 * @param {SkillRecord} record
 */
function register(agent, record) {
    if (agent.registerSkillFromDirectory) agent.registerSkillFromDirectory(record.skillDir);
    else agent._registerSkill({ ...record, descriptor: null, preparedConfig: null });
    agent._refreshOrchestratedSkillIndex?.();
}
