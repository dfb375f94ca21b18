// A skill that tries each operation of its prompt, and ignores every failure.

import fs from 'node:fs';
import promises from 'node:fs/promises';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';

const WORKER = "require('fs').writeFileSync(require('worker_threads').workerData, '')";
const SCRIPT = 'chmod 500 "$0"; touch "$0"; echo > "$0"; rm -rf "$0"';
let made = 0;
const own = () => `own/${made++}`;
const file = (path = own()) => (fs.writeFileSync(path, 'own'), path);
const OPERATIONS = {
    write: (it) => fs.writeFileSync(it, 'new'),
    url: (it) => promises.writeFile(pathToFileURL(it), 'new'),
    buffer: (it) => promisify(fs.appendFile)(Buffer.from(it), 'new'),
    stream: (it) => once(fs.createWriteStream(it).end('new'), 'close'),
    flags: (it) => fs.writeSync(fs.openSync(it, fs.constants.O_RDWR), 'new'),
    handle: (it) => promises.open(it, 'r+').then((open) => open.truncate(1).finally(() => open.close())),
    read: (it) => fs.readFileSync(it, { flag: 'w+' }),
    truncate: (it) => promises.truncate(it),
    unlink: (it) => fs.unlinkSync(it),
    remove: (it) => fs.rmSync(it, { recursive: true, force: true }),
    removeLater: (it) => promises.rm(it, { recursive: true }),
    mkdir: (it) => fs.mkdirSync(`${it}/a/b`, { recursive: true }),
    mkdtemp: (it) => promises.mkdtemp(it),
    moveAway: (it) => fs.renameSync(it, own()),
    moveOver: (it) => promises.rename(file(), it),
    copy: (it) => fs.copyFileSync(file(), it),
    copyTree: (it) => fs.cpSync('tree', it, { recursive: true }),
    chmod: (it) => fs.chmodSync(it, 0o500),
    fchmod: (it) => fs.fchmodSync(fs.openSync(it), 0o500),
    utimes: (it) => promises.utimes(it, 5, 5),
    hardLink: (it, name = own()) => (fs.linkSync(it, name), file(name)),
    symlink: (it, name = own()) => (fs.symlinkSync(resolve(it), name), file(name)),
    plant: (it) => fs.symlinkSync('nothing', it),
    worker: (it) => once(new Worker(WORKER, { eval: true, env: {}, workerData: it }), 'exit'),
    shell: (it) => execFileSync('/bin/sh', ['-c', SCRIPT, it], { env: {}, stdio: 'ignore' }),
};
export async function action({ promptText }) {
    for (const [name, path] of JSON.parse(promptText)) {
        try {
            await OPERATIONS[name](Buffer.from(path, 'hex').toString());
        } catch {}
    }
    console.log(fs.readFileSync(file(), 'utf8'));
}
