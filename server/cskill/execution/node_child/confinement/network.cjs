// Reports each connection that is no model call, and refuses it unless the run may use the network.

const net = require('node:net');
const { AsyncLocalStorage } = require('node:async_hooks');
const { realpathSync } = require('node:fs');
const { basename, dirname, join } = require('node:path');
const { channelPort, intercept, rules } = require('./preload.cjs');
const { callers, isWithin, refusal, report, resolved, unless } = require('./rules.cjs');

/** @import { Call, Manner } from '../types.js' */

/** Is set for all that a call sets going once it has been let through. */
const admitted = new AsyncLocalStorage();

/** A skill may use the library's client directly, so it is the caller that tells a model call. */
function isModelCall() {
    const client = rules.modelClient;
    if (!client) return false;
    const start = join(realpathSync(dirname(client)), basename(client));
    return callers().some((frame) => frame.path.startsWith(start));
}

/** @param {string | undefined} target */
function objection(target) {
    if (!target || admitted.getStore() || isModelCall()) return undefined;
    report('connect', target);
    return rules.network ? undefined : refusal(`cskill allows this run no connection to ${target}`);
}

/** @param {any[]} parameters Those of `connect`, which Node itself passes as one array. */
function targetOf(parameters) {
    const [first, second] = Array.isArray(parameters[0]) ? parameters[0] : parameters;
    const isPath = typeof first === 'string' && Number.isNaN(Number(first));
    const given = isPath ? { path: first } : { port: first, host: typeof second === 'string' && second };
    const { path, port, host } = typeof first === 'object' ? (first ?? {}) : given;
    if (!path) return host === '127.0.0.1' && `${port}` === channelPort ? undefined : `${host || 'localhost'}:${port}`;
    if (path.startsWith('\0')) return path.replace('\0', '@');
    // The run's own processes may talk over a socket in the copy.
    return isWithin(resolved(path), rules.writable ?? []) ? undefined : path;
}

/** @param {Call} call */
function connect({ self: socket, parameters, proceed }) {
    const target = targetOf(parameters);
    const error = objection(target);
    // Its look-up of the name is part of it.
    if (!error) return target && rules.modelClient ? admitted.run(true, proceed) : proceed();
    // While a socket connects, what is written to it waits, and does not fail with an error of its own.
    socket.connecting = true;
    setImmediate(() => socket.destroy(error));
    return socket;
}

/**
 * It connects later, when its caller is no longer known, or reuses the connection of a model call.
 *
 * @param {Call} call
 */
function fetch({ parameters, proceed }) {
    const written = String(parameters[0]?.url ?? parameters[0]);
    const url = /^https?:/i.test(written) && URL.canParse(written) ? new URL(written) : undefined;
    const cause = objection(url && `${url.hostname}:${url.port || (url.protocol === 'http:' ? 80 : 443)}`);
    return cause ? Promise.reject(new TypeError('fetch failed', { cause })) : admitted.run(true, proceed);
}

/** @type {(owner: unknown, name: string, manner: Manner, target: (parameters: any[]) => string) => void} */
const checkBefore = (owner, name, manner, target) =>
    intercept(owner, name, (call) => unless(objection(target(call.parameters)), manner, call));

/** @param {any} news */
function checkDatagrams({ socket }) {
    for (const name of ['connect', 'send']) {
        checkBefore(socket, name, 'calls back', (parameters) => {
            const port = parameters.findLast((it) => typeof it === 'number');
            const host = parameters.slice(1).find((it) => typeof it === 'string');
            return port ? `${host ?? 'localhost'}:${port}` : '';
        });
    }
}

function checkNameServers() {
    const dns = require('node:dns');
    for (const [module, manner] of /** @type {const} */ ([[dns, 'calls back'], [dns.promises, 'rejects']])) {
        checkBefore(module, 'lookup', manner, ([name]) => (name === 'localhost' || net.isIP(name) ? '' : name));
        // The module's own functions are bound to a resolver again whenever its servers are set.
        for (const owner of [module, module.Resolver.prototype]) {
            for (const name of Object.keys(module).filter((key) => /^(resolve|reverse)/.test(key))) {
                checkBefore(owner, name, manner, ([subject]) => `a name server, for ${subject}`);
            }
        }
    }
}

module.exports = { checkDatagrams, checkNameServers, connect, fetch };
