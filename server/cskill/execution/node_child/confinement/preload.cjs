// Steps in front of Node's file and network functions. Node loads this before all else: in the child, in its
// workers, and in each Node that a skill starts. Later would be too late, as the module loaders keep the
// functions that they first meet. The checks load only once a skill needs them.

const fs = require('node:fs');
const net = require('node:net');
const { dirname, join, sep } = require('node:path');

/** @import { Call, Manner, Rules } from '../types.js' */

const { CSKILL_CHANNEL, CSKILL_CONFINEMENT, CSKILL_NOW, CSKILL_SUPERVISED, NODE_OPTIONS } = process.env;
/** @type {Rules} */
const rules = JSON.parse(CSKILL_CONFINEMENT ?? 'null');
const FILE_FUNCTIONS = `open readFile writeFile appendFile truncate cp copyFile mkdir mkdtemp mkdtempDisposable
    symlink link rename rm rmdir unlink chmod chown utimes lchmod lchown lutimes fchmod fchown futimes`;

/** @type {typeof import('./files.cjs') | undefined} */
let loadedFiles;
const files = () => (loadedFiles ??= require('./files.cjs'));
const network = () => require('./network.cjs');

/**
 * @param {any} owner
 * @param {string} name
 * @param {(call: Call) => unknown} instead
 */
function intercept(owner, name, instead) {
    if (typeof owner[name] !== 'function') return;
    owner[name] = new Proxy(owner[name], {
        apply: (original, self, parameters) =>
            instead({ self, parameters, proceed: (given = parameters) => Reflect.apply(original, self, given) }),
    });
}

/**
 * @param {any} file
 * @returns {string | undefined}
 */
function pathOf(file) {
    if (typeof file === 'string') return file;
    if (file instanceof Uint8Array) return Buffer.from(file).toString();
    return file?.protocol === 'file:' ? require('node:url').fileURLToPath(file) : undefined;
}

function confineFiles() {
    for (const name of FILE_FUNCTIONS.split(/\s+/)) {
        /** @type {(manner: Manner) => (call: Call) => unknown} */
        const checked = (manner) => (call) =>
            name === 'readFile' && !call.parameters[1]?.flag ? call.proceed() : files().check(name, manner, call);
        intercept(fs, `${name}Sync`, checked('throws'));
        intercept(fs, name, checked('calls back'));
        intercept(fs.promises, name, checked('rejects'));
    }
}

/** @param {string} base */
function loadFromTheCopy(base) {
    // All loaders must agree on a module's path, and one from the command line starts before it can be told.
    if (/--(experimental-)?loader\b/.test(`${process.execArgv} ${NODE_OPTIONS}`)) return;
    const ours = [base + sep, dirname(__dirname) + sep];
    intercept(fs, 'realpathSync', ({ proceed }) => {
        const real = proceed();
        return typeof real !== 'string' || ours.some((it) => real.startsWith(it)) ? real : files().inTheCopy(real);
    });
    let hasHooks = false;
    intercept(require('node:module'), 'register', ({ proceed }) => {
        if (!hasHooks) proceed(['./hooks.mjs', require('node:url').pathToFileURL(__filename)]);
        hasHooks = true;
        return proceed();
    });
}

/** A worker that is given variables of its own would not load this file. */
function confineWorkers() {
    const threads = require('node:worker_threads');
    threads.Worker = new Proxy(threads.Worker, {
        construct(Worker, [file, options], subclass) {
            const given = options?.env ?? process.env;
            const env = typeof given === 'object' ? { ...given, CSKILL_CONFINEMENT, NODE_OPTIONS } : given;
            return Reflect.construct(Worker, [file, { ...options, env }], subclass);
        },
    });
}

function refusePrograms() {
    const childProcess = require('node:child_process');
    /** @param {Call} call */
    function refuse({ parameters: [first], proceed }) {
        const { callers, refusal, report } = require('./rules.cjs');
        // The built-in agent has cskill list the skills.
        if (callers()[0]?.path === join(dirname(__dirname), 'agents.mjs')) return proceed();
        const program = String(first?.file ?? first);
        report('start', program);
        throw refusal(`cskill does not let this run start ${program}`);
    }
    for (const name of ['spawnSync', 'execSync', 'execFileSync']) intercept(childProcess, name, refuse);
    intercept(childProcess.ChildProcess.prototype, 'spawn', refuse);
    intercept(process, 'execve', refuse);
}

/** Where no descriptor can be passed on, the run listens on this port. */
const channelPort = /^(\d+):/.exec(CSKILL_CHANNEL ?? '')?.[1];
module.exports = { channelPort, intercept, pathOf, rules };

if (rules) {
    const looks = rules.looks ? require('./looks.cjs') : null; // It opens its log unchecked.
    if (rules.writable) {
        confineFiles();
        loadFromTheCopy(rules.writable[0]);
    }
    intercept(net.Socket.prototype, 'connect', (call) => network().connect(call));
    intercept(globalThis, 'fetch', (call) => network().fetch(call));
    require('node:diagnostics_channel').subscribe('udp.socket', (news) => network().checkDatagrams(news));
    // These load modules that few skills use, so they are left to the system where it sees every call.
    if (!CSKILL_SUPERVISED) {
        network().checkNameServers();
        if (rules.writable && 'sqlite' in process.versions) files().checkDatabases();
        if (rules.writable || !rules.network) confineWorkers();
    }
    if (!rules.programs) refusePrograms();
    looks?.follow();
}
// Only a command's run sets this. A child is told the time with its settings.
if (CSKILL_NOW) require('../clock.cjs').stopClock(Number(CSKILL_NOW) * 1000);
