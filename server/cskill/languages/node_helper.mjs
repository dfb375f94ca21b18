// Gives this Node's verdict on source text, and never evaluates any of it.
// A question is the line "<kind> <byte count>" and then the bytes; each answer is one line of JSON.
import fs from 'node:fs';
import Module from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import vm from 'node:vm';

const FILENAME = 'cskill-source';
const COMMONJS_NAMES = ['exports', 'require', 'module', '__filename', '__dirname'];
const MODULE_SYNTAX = /import statement outside a module|Unexpected token 'export'|'import.meta' outside/;

/** @typedef {{ message: string, start: number, end: number, tooDeep: boolean }} Failure */

/**
 * @param {string} source
 * @param {'module' | 'commonjs'} format
 * @returns {Failure | null}
 */
function compile(source, format) {
    try {
        if (format === 'module') {
            new vm.SourceTextModule(source, { identifier: FILENAME });
        } else {
            vm.compileFunction(source, COMMONJS_NAMES, { filename: FILENAME });
        }
        return null;
    } catch (thrown) {
        const error = /** @type {Error} */ (thrown);
        const [start, end] = locate(source, error);
        return { message: error.message.slice(0, 300), start, end, tooDeep: error.name === 'RangeError' };
    }
}

/**
 * The error's range in code points, read from the excerpt that Node puts above a stack.
 * @param {string} source
 * @param {Error} error
 * @returns {[number, number]}
 */
function locate(source, error) {
    if (!error.stack?.startsWith(FILENAME)) {
        try {
            vm.runInNewContext('throw error', { error });
        } catch {
            // Passing through a script adds the excerpt.
        }
    }
    const [heading = '', , underline = ''] = (error.stack ?? '').split('\n');
    const lineNumber = heading.startsWith(FILENAME) ? Number(heading.slice(FILENAME.length + 1)) : 1;
    const lineEnd = /\r\n|[\n\r\u2028\u2029]/g;
    let lineStart = 0;
    for (let line = 1; line < lineNumber && lineEnd.test(source); line += 1) {
        lineStart = lineEnd.lastIndex;
    }
    const start = lineStart + Math.max(underline.indexOf('^'), 0);
    const end = Math.max(start, lineStart + underline.lastIndexOf('^') + 1);
    const codePoints = (/** @type {number} */ offset) => [...source.slice(0, offset)].length;
    return [codePoints(start), codePoints(end)];
}

/**
 * A `.js` file with no package type is CommonJS unless only an ES module could be written so.
 * @param {string} source
 * @param {boolean} mayBeModule
 */
function judgeScript(source, mayBeModule) {
    const asCommonJs = compile(source, 'commonjs');
    if (!asCommonJs) {
        return { format: 'commonjs' };
    }
    const asModule = compile(source, 'module');
    const isModule = !asModule || MODULE_SYNTAX.test(asCommonJs.message);
    if (isModule && mayBeModule) {
        return { format: 'module', failure: asModule };
    }
    return { format: 'commonjs', failure: asCommonJs, isModule };
}

/**
 * @template T
 * @param {Record<string, string>} files
 * @param {(folder: string) => Promise<T>} use
 */
async function inScratchFolder(files, use) {
    const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cskill-')));
    try {
        for (const [name, text] of Object.entries(files)) {
            fs.writeFileSync(path.join(folder, name), text);
        }
        return await use(folder);
    } finally {
        fs.rmSync(folder, { recursive: true, force: true });
    }
}

/**
 * The names that `import` finds in a CommonJS file. Node finds them by scanning the text, so a copy
 * whose first statement is `return` shows the same names while none of its code can run.
 * @param {string} source
 */
function commonJsNames(source) {
    const inert = `return;\n${source.replace(/^#!/, '//')}`;
    return inScratchFolder({ 'package.json': '{}', 'inert.cjs': inert }, async (folder) => {
        const file = path.join(folder, 'inert.cjs');
        const loader = /** @type {{ _resolveFilename: (request: string, ...rest: unknown[]) => string }} */ (
            /** @type {unknown} */ (Module)
        );
        const resolve = loader._resolveFilename;
        /** @type {string[]} */
        const reexports = [];
        // Re-exports are only noted: the caller follows them, through unsaved text too.
        loader._resolveFilename = (request, ...rest) => {
            if (request === file) {
                return resolve.call(Module, request, ...rest);
            }
            reexports.push(request);
            throw new Error('not followed');
        };
        try {
            return { names: Object.keys(await import(pathToFileURL(file).href)), reexports };
        } finally {
            loader._resolveFilename = resolve;
        }
    });
}

/**
 * Node versions differ in which malformed package.json files they refuse.
 * @param {string} text
 */
function refusesPackage(text) {
    return inScratchFolder({ 'package.json': text, 'empty.js': '' }, (folder) =>
        import(pathToFileURL(path.join(folder, 'empty.js')).href).then(
            () => false,
            (/** @type {unknown} */ error) => /package\.json/.test(String(error)),
        ),
    );
}

/** Node versions differ in whether they skip a byte order mark in an imported CommonJS file. */
function skipsBom() {
    const files = { 'names.cjs': '\ufeffexports.a = 1;', 'shebang.cjs': '\ufeff#!\n' };
    return inScratchFolder(files, async (folder) => {
        const load = (/** @type {string} */ name) => import(pathToFileURL(path.join(folder, name)).href);
        const [names, shebang] = await Promise.allSettled([load('names.cjs'), load('shebang.cjs')]);
        return {
            names: names.status !== 'fulfilled' || 'a' in names.value,
            shebang: shebang.status === 'fulfilled',
        };
    });
}

/** @type {Record<string, (text: string) => unknown>} */
const ANSWERS = {
    about: () => ({
        version: process.versions.node,
        globalFolders: Reflect.get(Module, 'globalPaths'),
        typescript: Boolean(Reflect.get(process.features, 'typescript')),
    }),
    module: (source) => ({ format: 'module', failure: compile(source, 'module') }),
    commonjs: (source) => judgeScript(source, false),
    detect: (source) => judgeScript(source, true),
    names: commonJsNames,
    globals: () => Object.fromEntries([globalThis, Object.prototype].flatMap(Object.getOwnPropertyNames).map((name) => [name, 1])),
    bom: skipsBom,
    package: refusesPackage,
    builtin: async (name) => name.startsWith('node:') && Module.isBuiltin(name) && Object.keys(await import(name)),
};

let unread = Buffer.alloc(0);
/** @type {Buffer[]} */
let chunks = [];
let missing = 0;
for await (const chunk of /** @type {AsyncIterable<Buffer>} */ (process.stdin)) {
    chunks.push(chunk);
    missing -= chunk.length;
    if (missing > 0) {
        continue;
    }
    unread = Buffer.concat([unread, ...chunks]);
    chunks = [];
    let answers = '';
    for (let lineEnd; (lineEnd = unread.indexOf('\n')) >= 0; ) {
        const [kind = '', size] = unread.toString('latin1', 0, lineEnd).split(' ');
        const end = lineEnd + 1 + Number(size);
        missing = end - unread.length;
        if (missing > 0) {
            break;
        }
        let answer = null;
        try {
            answer = await ANSWERS[kind]?.(unread.toString('utf8', lineEnd + 1, end));
        } catch {
            // No answer: the caller then reports nothing that depends on it.
        }
        answers += `${JSON.stringify(answer ?? null)}\n`;
        unread = unread.subarray(end);
    }
    process.stdout.write(answers);
}
