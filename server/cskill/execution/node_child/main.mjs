// The process in which JavaScript skills run. It starts for every run, so it loads little up front.

import { builtIn, connect, tell } from './channel.mjs';
import { activate, describe } from './loader.mjs';

/** @import { Activation, Engine, Execution, Fields, HostAsk, Settings } from './types.js' */

/** @type {Promise<Engine>} */
let started;
/** @type {Settings} */
let given;
let finished = false;
/** @type {Fields} */
let fromSetup = {};
/** @type {HostAsk | undefined} */
let hostAsk;

/** @param {Settings} settings */
async function start(settings) {
    const [major, minor] = process.versions.node.split('.').map(Number);
    const [leastMajor, leastMinor] = settings.minimumNode;
    if (major < leastMajor || (major === leastMajor && minor < leastMinor)) {
        await giveUp(`Node ${process.versions.node} is too old.`);
    }
    process.chdir(settings.cwd);
    // In a scratch copy, modules are known by their paths there.
    settings.library &&= builtIn('node:fs').realpathSync(settings.library);
    if (settings.now !== null) (await import('./clock.cjs')).stopClock(settings.now * 1000);
    if (settings.ploinky) await (await import('./interception.mjs')).intercept(settings);
    if (settings.measuresCoverage) await (await import('./coverage.mjs')).startCounting();
    if (settings.inspect !== null) await waitForDebugger(settings.inspect);
    const { createEngine } = await (settings.library ? import('./library.mjs') : import('./builtin.mjs'));
    return createEngine(settings);
}

/** @param {number} port */
async function waitForDebugger(port) {
    const inspector = await import('node:inspector');
    inspector.open(port, '127.0.0.1');
    if (!inspector.url()) await giveUp(`The inspector cannot listen on port ${port}. Is it in use?`, false);
    tell('inspector', { url: inspector.url() });
    inspector.waitForDebugger();
}

/**
 * @param {string} message
 * @returns {Promise<never>}
 */
function giveUp(message, blameNode = true) {
    tell('unusable', { message, blameNode });
    return new Promise(() => {});
}

/**
 * @param {Execution} execution
 * @param {() => AbortSignal} signal
 */
async function execute({ target, prompt, context, depth, parent, memory, ...optional }, signal) {
    finished = false;
    Object.assign(context, fromSetup);
    /** @type {Fields} */
    const options = { context };
    if (optional.model !== undefined) options.model = optional.model;
    if (optional.abortable) options.signal = signal();
    /** @type {Activation} */
    const activation = { depth, parent };
    /** @type {Engine | undefined} */
    let engine;
    let ending;
    try {
        const ready = (engine = await started);
        ready.sessions.apply(memory);
        if (optional.wantsSession) context.sessionMemory = ready.sessions.of(context, optional.session);
        await activate(activation, () => ready.execute(target, prompt, options, hostAsk));
        // A rejection that the skill left unhandled ends a real agent, and surfaces only now.
        await new Promise((resolve) => setImmediate(resolve));
        ending = { result: activation.json };
    } catch (error) {
        ending = { failure: activation.failure ?? describe(error, activation.json ? 'result' : (activation.phase ?? 'load')) };
    }
    finished ||= depth === 0;
    return { ...ending, memory: engine?.sessions.changes() ?? [] };
}

/** @param {{ modules: string[], context: Fields }} request */
async function setUp({ modules, context }) {
    /** @type {Engine} */
    let engine;
    try {
        engine = await started;
    } catch (error) {
        return { failure: describe(error, 'load') };
    }
    const { runSetups } = await import('./setup.mjs');
    const { supplied, ask, failure } = await runSetups(modules, { startDir: given.startDir, context, agent: engine.agent });
    fromSetup = supplied ?? {};
    hostAsk = ask;
    return { failure };
}

// Writes to a pipe are queued by default: a flood would fill memory, and the last lines would be lost.
for (const stream of [process.stdout, process.stderr]) {
    /** @type {any} */ (stream)._handle?.setBlocking?.(true);
}
Error.stackTraceLimit = 50;

process.on('uncaughtException', (error, origin) => {
    if (finished || process.listenerCount('uncaughtException') > 1) return;
    const what = origin === 'unhandledRejection' ? 'An unhandled rejection' : 'An uncaught exception';
    tell('note', { text: `${what} outside \`action\`'s own promise ends the whole agent in production.` });
    tell('crash', describe(error, 'crash'));
});
process.on('exit', (code) => {
    const message = `The skill called process.exit(${code}), which ends the whole agent in production.`;
    if (!finished) tell('crash', { ...describe(new Error(message), 'crash'), name: null });
});

connect({
    start(settings) {
        given = settings;
        started = start(settings);
        started.catch(() => {}); // Reported by `execute`.
    },
    setUp,
    execute,
    coverage: async () => (await import('./coverage.mjs')).takeCounts(),
});
