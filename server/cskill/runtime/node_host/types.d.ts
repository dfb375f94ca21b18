// What a run tells its Node host. The other side is `run.py`.

export type Generation = 'recursive' | 'main';
export type Phase = 'load' | 'action' | 'result' | 'crash';
export type Fields = Record<string, any>;
/** The JSON of `[session, key]`, and the JSON of the value; null where the key was deleted. */
export type MemoryChange = [string, string | null];

export interface Settings {
    scope: unknown;
    startDir: string;
    generations: Generation[];
    /** The library's folder, on the library engine. */
    library: string | null;
    replacesModel: boolean;
    overlay: Record<string, string>;
    inspect: number | null;
    catalogueCommand: string[];
    minimumNode: [number, number];
    action: string;
    entries: string[];
    generator: string;
    agentClasses: Record<Generation, string>;
    agentFields: Record<Generation, string>;
    agentMembers: Record<Generation, string[]>;
    llmMembers: string[];
    libraryOnly: string;
}

export interface SkillRecord {
    name: string;
    type: string;
    shortName: string;
    skillDir: string;
    filePath: string;
    preparedConfig: Fields | null;
    enabled?: boolean;
}

/** Records by descriptor; `listed` and `aliases` refer to them. */
export interface Catalogue {
    records: Record<string, SkillRecord>;
    listed: string[];
    aliases: Record<string, string>;
}

export interface Target {
    language: 'javascript' | 'python';
    entry: string;
    record: SkillRecord;
}

/** A request to run one skill: the user's, or that of a Python skill. */
export interface Execution {
    target: Target;
    prompt: string;
    context: Fields;
    depth: number;
    memory: MemoryChange[];
    model?: string;
    /** Whether to pass session memory even where this generation would not, and of which session. */
    wantsSession?: boolean;
    session?: string | null;
    abortable?: boolean;
}

export interface Frame {
    path: string;
    line: number;
    column: number;
    function: string | null;
}

export interface Failure {
    phase: Phase;
    name: string | null;
    message: string;
    frames: Frame[];
    /** The nested skill at fault. */
    skill?: string;
}

/** One skill's call, while it lasts. The loader records here what the runtime would throw away. */
export interface Activation {
    depth: number;
    json?: string;
    failure?: Failure;
}

export interface Engine {
    sessions: import('./sessions.mjs').Sessions;
    execute(target: Target, prompt: string, options: Fields): Promise<unknown>;
}
