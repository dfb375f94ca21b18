// Reports each connection that is no model call, and refuses it unless the run may use the network.

const net = require('node:net');
const { AsyncLocalStorage } = require('node:async_hooks');
const { subscribe } = require('node:diagnostics_channel');
const { realpathSync } = require('node:fs');
const { basename, dirname, join } = require('node:path');
const { callers, checkBefore, isWithin, refusal, report, resolved, rules } = require('./rules.cjs');

/** Is set for all that a call sets going once it has been let through. */
const admitted = new AsyncLocalStorage();
/** Where no descriptor can be passed on, the run listens on this port. */
const channelPort = /^(\d+):/.exec(process.env.CSKILL_CHANNEL ?? '')?.[1];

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

net.Socket.prototype.connect = new Proxy(net.Socket.prototype.connect, {
    apply(connect, socket, parameters) {
        const target = targetOf(parameters);
        const error = objection(target);
        if (!error) {
            const proceed = () => Reflect.apply(connect, socket, parameters);
            // Its look-up of the name is part of it.
            return target && rules.modelClient ? admitted.run(true, proceed) : proceed();
        }
        // While a socket connects, what is written to it waits, and does not fail with an error of its own.
        socket.connecting = true;
        setImmediate(() => socket.destroy(error));
        return socket;
    },
});

// `fetch` connects later, when its caller is no longer known, or reuses the connection of a model call.
if (globalThis.fetch) {
    globalThis.fetch = new Proxy(globalThis.fetch, {
        apply(fetch, self, parameters) {
            const written = String(parameters[0]?.url ?? parameters[0]);
            const url = /^https?:/i.test(written) && URL.canParse(written) ? new URL(written) : undefined;
            const cause = objection(url && `${url.hostname}:${url.port || (url.protocol === 'http:' ? 80 : 443)}`);
            if (cause) return Promise.reject(new TypeError('fetch failed', { cause }));
            return admitted.run(true, () => Reflect.apply(fetch, self, parameters));
        },
    });
}

subscribe('udp.socket', (/** @type {any} */ { socket }) => {
    for (const name of ['connect', 'send']) {
        checkBefore(socket, name, 'calls back', (parameters) => {
            const port = parameters.findLast((it) => typeof it === 'number');
            const host = parameters.slice(1).find((it) => typeof it === 'string');
            return objection(port ? `${host ?? 'localhost'}:${port}` : undefined);
        });
    }
});

function checkNameServers() {
    const dns = require('node:dns');
    const isKnown = (/** @type {string} */ name) => name === 'localhost' || net.isIP(name);
    for (const [module, manner] of /** @type {const} */ ([[dns, 'calls back'], [dns.promises, 'rejects']])) {
        checkBefore(module, 'lookup', manner, ([name]) => objection(isKnown(name) ? '' : name));
        // The module's own functions are bound to a resolver again whenever its servers are set.
        for (const owner of [module, module.Resolver.prototype]) {
            for (const name of Object.keys(module).filter((key) => /^(resolve|reverse)/.test(key))) {
                checkBefore(owner, name, manner, ([subject]) => objection(`a name server, for ${subject}`));
            }
        }
    }
}

module.exports = { checkNameServers };
