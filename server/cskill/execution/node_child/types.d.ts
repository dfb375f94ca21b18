// What a run tells its Node child. The other side is `child_settings.py` and `agent_call.py`.

export type Phase = 'setup' | 'load' | 'action' | 'result' | 'crash';
export type Fields = Record<string, any>;
/** The JSON of `[session, key]`, and the JSON of the value; null where the key was deleted. */
export type MemoryChange = [string, string | null];

export interface Settings {
    scope: unknown;
    startDir: string;
    cwd: string;
    ploinky: Ploinky | null;
    profiles: Profile[];
    /** The library's folder, on the library engine. */
    library: string | null;
    replacesModel: boolean;
    isScripted: boolean;
    /** Those in the folders that the host registers itself. */
    hostSkills: SkillRecord[];
    /** What the clock says, in seconds. */
    now: number | null;
    isInScratch: boolean;
    measuresCoverage: boolean;
    inspect: number | null;
    catalogueCommand: string[];
    minimumNode: [number, number];
    action: string;
    entries: string[];
    generator: string;
    sessionModules: string[];
    llmMembers: string[];
    offeredLlmMembers: string[];
    /** Advice, in the words of the user's front. */
    libraryOnly: string;
    useBuiltIn: string;
    useScratch: string;
}

/** `confinement/rules.py` explains these two. */
export interface Rules {
    writable: string[] | null;
    readOnly: string[];
    devices: string;
    network: boolean;
    programs: boolean;
    modelClient: string | null;
    copies: [string, string][];
    report: string;
    looks: string;
}
export type Effect = 'write' | 'alter' | 'create' | 'remove' | 'replace';

/** How a function fails. */
export type Manner = 'throws' | 'calls back' | 'rejects';
/** One that was intercepted. */
export interface Call {
    self: any;
    parameters: any[];
    proceed: (parameters?: any[]) => any;
}

/** One version of the library. */
export interface Profile {
    agentClass: string;
    agentField: string | null;
    skillCall: 'executePrompt' | 'executeSkill';
    arguments: string[];
    copiesContext: boolean;
    escapesEntryPath: boolean;
    generatesAtStart: boolean;
    agentMembers: string[];
    /** Those of `agentMembers` that the built-in engine has. */
    offeredMembers: string[];
}

/** What Ploinky would supply, as far as it is on this machine. */
export interface Ploinky {
    /** Where the agent's folder is mounted. */
    code: string;
    agent: string;
    dependencyFolders: string[];
    library: string | null;
    libraryName: string;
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
    parent?: number;
    memory: MemoryChange[];
    model?: string;
    /** Whether to pass session memory even where this runtime would not, and of which session. */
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
    /** The set-up module at fault. */
    module?: string;
}

/** One skill's call, while it lasts. The loader records here what the runtime would throw away. */
export interface Activation {
    depth: number;
    /** The record of this call, below which further calls stand. */
    parent?: number;
    /** Where it is not a skill's own code that runs. */
    role?: 'agent' | 'planner' | 'step';
    /** Whether a Code Skill runs here, or a session that it started. */
    isOwnCode?: boolean;
    /** That of a failure which did not pass through the loader. */
    phase?: Phase;
    json?: string;
    failure?: Failure;
}

export interface Engine {
    agent: unknown;
    sessions: import('./sessions.mjs').Sessions;
    execute(target: Target, prompt: string, options: Fields, hostAsk?: HostAsk): Promise<unknown>;
}

/** A set-up module's own way to call the whole agent. */
export type HostAsk = (args: Fields) => unknown;
