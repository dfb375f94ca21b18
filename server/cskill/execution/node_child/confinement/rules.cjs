// What a run may do, and the report of what it tried. `confinement/rules.py` is the twin, and explains both.

const fs = require('node:fs');
const path = require('node:path');
const { rules } = require('./preload.cjs');

/** @import { Call, Effect, Frame, Manner } from '../types.js' */

const { closeSync, lstatSync, openSync, readlinkSync, realpathSync, writeSync } = fs;
const IS_WINDOWS = process.platform === 'win32';
const MOST_LINKS = 40;
const MOST_REPORTED = 20;
const reported = { write: new Set(), connect: new Set(), start: new Set() };

/** @type {(file: string) => string} */
const comparable = (file) => (IS_WINDOWS ? file.toLowerCase() : file);

/** @type {(file: string, folders: string[]) => boolean} */
const isWithin = (file, folders) =>
    folders.some((folder) => comparable(file + path.sep).startsWith(comparable(path.join(folder, path.sep))));

/**
 * Where a path leads, though its end may not exist. A `..` after a link must not be taken away first.
 *
 * @param {string} file
 * @returns {string}
 */
function resolved(file, follows = true, linksLeft = MOST_LINKS) {
    const [folder, name] = [path.dirname(file), path.basename(file)];
    if (folder === file && folder !== '.') return file;
    if (follows) {
        try {
            return realpathSync.native(file);
        } catch {
            if (folder === file) return file;
        }
    }
    const real = path.join(resolved(folder, true, linksLeft), name);
    if (!follows || !linksLeft || !statusOf(real)?.isSymbolicLink()) return real;
    const target = readlinkSync(real);
    return resolved(path.isAbsolute(target) ? target : path.dirname(real) + path.sep + target, true, linksLeft - 1);
}

/** @param {string} file */
function statusOf(file) {
    try {
        return lstatSync(file);
    } catch {
        return undefined;
    }
}

/**
 * The real path that this would change, unless that is allowed or the call must fail anyway.
 *
 * @param {string} file
 * @param {Effect} effect
 */
function refusedPath(file, effect) {
    const follows = effect === 'write' || effect === 'alter' || /(^|[\\/])\.{0,2}$/.test(file);
    const written = IS_WINDOWS ? path.resolve(file).replace(/^\\\\\?\\(UNC(\\))?/, '$2$2') : file;
    if (IS_WINDOWS && /(^|\\)nul\\?$|^\\\\\.\\pipe\\/i.test(written)) return null;
    const real = resolved(written, follows);
    if (!rules.writable || (isWithin(real, rules.writable) && !isWithin(real, rules.readOnly))) return null;
    if (effect !== 'write' && effect !== 'replace' && Boolean(statusOf(real)) === (effect === 'create')) return null;
    const isDevice = new RegExp(rules.devices).test(real);
    return isDevice && (effect === 'write' || real.startsWith('/dev/shm/')) ? null : real;
}

/** @returns {Frame[]} */
function callers() {
    const { prepareStackTrace, stackTraceLimit } = Error;
    Object.assign(Error, { stackTraceLimit: 50, prepareStackTrace: (/** @type {any[]} */ ...parts) => parts[1] });
    const sites = /** @type {NodeJS.CallSite[]} */ (/** @type {unknown} */ (new Error().stack));
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    return sites.flatMap((site) => {
        const name = site.getFileName() ?? '';
        const file = name.startsWith('file:') ? require('node:url').fileURLToPath(name) : name;
        const [line, column] = [(site.getLineNumber() ?? 1) - 1, (site.getColumnNumber() ?? 1) - 1];
        const isForeign = !path.isAbsolute(file) || path.dirname(file) === __dirname;
        return isForeign ? [] : [{ path: file, line, column, function: site.getFunctionName() }];
    });
}

/**
 * @param {keyof typeof reported} kind
 * @param {string} target
 */
function report(kind, target) {
    if (reported[kind].has(target) || reported[kind].size >= MOST_REPORTED) return;
    reported[kind].add(target);
    const file = openSync(rules.report, 'a', 0o600);
    writeSync(file, `${JSON.stringify({ kind, target, frames: callers() })}\n`);
    closeSync(file);
}

/** @type {(message: string, fields?: object) => Error} */
const refusal = (message, fields) => Object.assign(new Error(`EACCES: ${message}`), { code: 'EACCES', ...fields });

/**
 * Has a call go ahead or, with an error, fail as that function usually does.
 *
 * @param {Error | undefined} error
 * @param {Manner} manner
 * @param {Call} call
 */
function unless(error, manner, { parameters, proceed }) {
    if (!error) return proceed();
    if (manner === 'rejects') return Promise.reject(error);
    const callback = parameters.findLast((it) => typeof it === 'function');
    if (manner === 'throws' || !callback) throw error;
    return process.nextTick(callback, error);
}

module.exports = { callers, isWithin, refusal, refusedPath, report, resolved, unless };
