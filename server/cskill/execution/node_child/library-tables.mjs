// Table skills. Preparing one can have a model rewrite its code, and a faulty one ends the process.

import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { tell } from './channel.mjs';

/** @import { Fields, Settings, SkillRecord } from './types.js' */

const GENERATED = join('src', 'tskill.generated.mjs');

/**
 * A table is prepared at its first call, by when the set-up has supplied the adapter.
 *
 * @param {Fields | undefined} prototype
 * @param {Settings} settings
 */
export function prepareTablesOnDemand(prototype, settings) {
    if (!prototype) return;
    const { prepareSkill, executeSkillPrompt } = prototype;
    /** @type {WeakMap<SkillRecord, Promise<void>>} */
    const prepared = new WeakMap();
    prototype.prepareSkill = async () => {};
    prototype.executeSkillPrompt = async function (/** @type {Fields} */ call) {
        const record = call.skillRecord;
        this.dbAdapter ??= call.options?.context?.dbAdapter ?? call.recursiveAgent?.dbAdapter;
        if (!this.dbAdapter) {
            const how = 'Return one as `dbAdapter` from a set-up module, and name that as `host-setup` in cskill.toml.';
            tell('note', { text: `The table skill \`${record.shortName}\` has no database adapter. ${how}` });
        }
        if (!prepared.has(record)) {
            prepared.set(record, withCodeAsItIs(record, settings, () => prepareSkill.call(this, record)));
        }
        await prepared.get(record);
        return executeSkillPrompt.call(this, call);
    };
}

/**
 * The library generates again if the code is older than the descriptor, as it may be after any checkout.
 *
 * @param {SkillRecord} record
 * @param {Settings} settings
 * @param {() => Promise<void>} prepare
 */
async function withCodeAsItIs({ skillDir, shortName }, { isInScratch, useScratch }, prepare) {
    const path = join(skillDir, GENERATED);
    if (!fs.existsSync(path)) {
        if (isInScratch) return prepare();
        throw new Error(
            `The table skill \`${shortName}\` has no ${GENERATED} yet, and the library would write into its ` +
                `folder. Start your application once to generate it, or ${useScratch}.`,
        );
    }
    // The library would also replace code that does not load.
    await import(pathToFileURL(path).href);
    const { stat } = fs.promises;
    /** @type {(file: any, options: any) => Promise<unknown>} */
    const statAsNewest = async (file, options) =>
        Object.assign(await stat(file, options), file === path && { mtimeMs: Infinity });
    Object.assign(fs.promises, { stat: statAsNewest });
    return prepare();
}
