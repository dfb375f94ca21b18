// Has Node's file functions refuse what lies outside the scratch copy, and its loaders stay inside.

const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const { checkBefore, isWithin, refusal, refusedPath, report, rules } = require('./rules.cjs');

/** @import { Effect } from '../types.js' */

/** @typedef {(parameters: any[]) => [unknown, Effect | null][]} Changes */

const { O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY } = fs.constants;
const { existsSync, readdirSync, statSync } = fs;
/** @type {Map<unknown, string>} */
const opened = new Map();

/** @type {(...effects: (Effect | null)[]) => Changes} */
const each = (...effects) => (parameters) => effects.map((effect, at) => [parameters[at], effect]);

/** @type {(flags: unknown) => Effect | null} */
function opening(flags) {
    if (typeof flags === 'string') return flags.includes('x') ? 'create' : /[wa+]/.test(flags) ? 'write' : null;
    if (typeof flags !== 'number') return null;
    if (flags & O_CREAT && flags & O_EXCL) return 'create';
    return flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) ? 'write' : null;
}

/**
 * Newer Nodes copy a tree natively, and would follow a link that lies in the target.
 *
 * @type {Changes}
 */
function copying([source, target, options]) {
    const [from, to] = [pathOf(source), pathOf(target)];
    if (!from || !to || !existsSync(from) || !statSync(from).isDirectory()) return [[to, 'write']];
    const names = options?.filter || !existsSync(to) ? [] : readdirSync(from, { encoding: 'utf8', recursive: true });
    return [to, ...names.map((name) => to + path.sep + name)].map((file) => [file, 'write']);
}

/** @type {Changes} */
const temporaryFolder = ([prefix]) => [[`${pathOf(prefix)}XXXXXX`, 'create']];

/**
 * What each function does to the files that it is given.
 *
 * @type {Record<string, Changes>}
 */
const CHANGES = {
    open: ([file, flags]) => [[file, opening(flags)]],
    readFile: ([file, options]) => [[file, opening(options?.flag)]],
    cp: copying,
    mkdtemp: temporaryFolder,
    mkdtempDisposable: temporaryFolder,
    copyFile: each(null, 'write'),
    mkdir: each('create'),
    symlink: each(null, 'create'),
    // A second name would let the file be written from the copy.
    link: each('alter', 'create'),
    rename: each('remove', 'replace'),
};
for (const name of ['writeFile', 'appendFile']) CHANGES[name] = each('write');
for (const name of ['truncate', 'chmod', 'chown', 'utimes']) CHANGES[name] = each('alter');
for (const name of ['rm', 'rmdir', 'unlink', 'lchmod', 'lchown', 'lutimes']) CHANGES[name] = each('remove');
// These work on a file that was opened only to be read.
const OF_OPEN_FILES = ['chmod', 'chown', 'utimes'];
for (const name of OF_OPEN_FILES) CHANGES[`f${name}`] = ([descriptor]) => [[opened.get(descriptor), 'alter']];

/** @param {any} file */
function pathOf(file) {
    if (typeof file === 'string') return file;
    if (file instanceof Uint8Array) return Buffer.from(file).toString();
    return file?.protocol === 'file:' ? require('node:url').fileURLToPath(file) : undefined;
}

/** @param {ReturnType<Changes>} changes */
function objection(changes) {
    for (const [file, effect] of changes) {
        const written = effect && pathOf(file);
        const refused = effect && written && refusedPath(written, effect);
        if (!refused) continue;
        report('write', refused);
        return refusal(`cskill allows no change outside the scratch copy, '${refused}'`, { path: refused });
    }
    return undefined;
}

function rememberOpenFiles() {
    const { open, openSync, promises } = fs;
    const openHandle = promises.open;
    /** @type {(file: unknown) => string} */
    const absolute = (file) => (path.isAbsolute(pathOf(file) ?? '') ? '' : process.cwd() + path.sep) + pathOf(file);
    fs.openSync = (file, ...rest) => {
        const descriptor = openSync(file, ...rest);
        opened.set(descriptor, absolute(file));
        return descriptor;
    };
    Reflect.set(fs, 'open', (/** @type {any} */ file, /** @type {any[]} */ ...rest) => {
        const callback = rest.pop();
        /** @type {(error: unknown, descriptor: number) => void} */
        const remember = (error, descriptor) => {
            opened.set(descriptor, absolute(file));
            callback(error, descriptor);
        };
        Reflect.apply(open, fs, [file, ...rest, typeof callback === 'function' ? remember : callback]);
    });
    promises.open = async (file, ...rest) => {
        const handle = await openHandle(file, ...rest);
        opened.set(handle.fd, absolute(file));
        for (const name of OF_OPEN_FILES) {
            checkBefore(handle, name, 'rejects', () => objection(CHANGES[`f${name}`]([handle.fd])));
        }
        return handle;
    };
}

/** Loading this module prints a warning on some Nodes, so it is left alone until a skill asks for it. */
function checkDatabases() {
    const registerHooks = Reflect.get(Module, 'registerHooks');
    if (!registerHooks) return;
    let isChecked = false;
    /** @type {(specifier: string, context: unknown, next: Function) => unknown} */
    function resolve(specifier, context, next) {
        if (specifier === 'node:sqlite' && !isChecked) {
            isChecked = true;
            const sqlite = /** @type {any} */ (process.getBuiltinModule(specifier));
            sqlite.DatabaseSync = new Proxy(sqlite.DatabaseSync, {
                construct(Database, parameters, subclass) {
                    const [file, options] = parameters;
                    const error = objection([[file, options?.readOnly || file === ':memory:' ? null : 'write']]);
                    if (error) throw error;
                    return Reflect.construct(Database, parameters, subclass);
                },
            });
        }
        return next(specifier, context);
    }
    registerHooks({ resolve });
}

/**
 * Node's loaders follow each link to the original. A package would then find the real project around itself,
 * and the real code of the packages that the project links.
 */
function loadFromTheCopy() {
    const ours = [/** @type {string[]} */ (rules.writable)[0], path.dirname(__dirname)];
    fs.realpathSync = new Proxy(fs.realpathSync, {
        apply(realpath, self, parameters) {
            const real = Reflect.apply(realpath, self, parameters);
            if (typeof real !== 'string' || isWithin(real, ours)) return real;
            const [original, copy] = rules.copies.find(([folder]) => isWithin(real, [folder])) ?? [];
            const inside = original && copy + real.slice(original.length);
            return inside && existsSync(inside) ? inside : real;
        },
    });
}

rememberOpenFiles();
for (const [name, changes] of Object.entries(CHANGES)) {
    const check = (/** @type {any[]} */ parameters) => objection(changes(parameters));
    checkBefore(fs, `${name}Sync`, 'throws', check);
    checkBefore(fs, name, 'calls back', check);
    checkBefore(fs.promises, name, 'rejects', check);
}
checkDatabases();
loadFromTheCopy();
