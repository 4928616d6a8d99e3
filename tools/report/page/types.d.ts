// The data that page.cpp and page_data/ write, and what the scripts share. Times are ticks since the trace began.

// Debian has no type declarations for D3, and its TypeScript has none for this stream.
declare const d3: any;
declare const DecompressionStream: new (format: string) => TransformStream;

type Cell = string | number | boolean | null;

interface Sheet {
    key: string;
    title: string;
    total: number;
    isRecord: boolean;
    columns: { key: string; title: string; unit: "text" | "id" | "count" | "bytes" | "seconds" | "share" }[];
    rows: Cell[][];
}

/** An event as in `print --json`, or a row of a sheet. */
type Fact = Record<string, Cell>;

/** A lane is -1 where there is none. */
interface Finding { text: string; kind: string; lane: number; culprit: number; begin: number; end: number }

interface Summary {
    path: string;
    headline: string;
    verdict: string;
    /** Of a job that has not finished, with the ranks that crashed or are deadlocked. */
    status: { text: string; ranks: number[] } | null;
    warnings: string[];
    findings: Finding[];
}

/** `cells` holds from, to, count and bytes, for blocks of `block` ranks. */
interface Matrix { ranks: number; block: number; cells: number[] }

interface Series { lane: number; times: number[]; values: number[] }
interface Track { name: string; unit: string; grain: number; series: Series[] }

interface PackMembers {
    /** The offset and the count of each. */
    columns: Record<string, number[]>;
    names: string[];
}

interface Overview {
    ticksPerSecond: number;
    /** The times of the trace, or of --from and --to. */
    shown: number[];
    /** From the end of MPI_Init to the start of MPI_Finalize. */
    run: number[];
    lanesShown: number;
    pathGrain: number;
    steps?: { marker: number; lane: number; calls: number; stride: number };
    messages: Matrix;
    oneSided: Matrix;
    intercomms: { id: number; group: string; other: string }[];
    /** The functions that have a colour. */
    hottest: string[];
    tracks: Track[];
    flameUnit: number;
    sheets: Sheet[];
}

interface Detail {
    /** Each is a JSON list of one Fact, with 0 for its numbers. */
    callsShapes: string[];
    regionsShapes: string[];
    tagNames: [number, string][];
    /** The begin and the end of each time for which calls are left out. */
    holes: number[][];
    gridColumns: number;
    gridWidth: number;
    tracks: Track[];
    tracksLeftOut: boolean;
    callsInScope: number;
    /** Those that the trace only counts. */
    shortCalls: number;
    /** For each finding. */
    contextLabels: number[];
}

interface DecodedFacts {
    shapes: { fact: Fact; keys: string[] }[];
    /** For each fact, its shape and where its numbers start. */
    shapeOf: Int32Array;
    offsets: Int32Array;
    numbers: Float64Array;
    /** The first fact of each bar. */
    starts: Int32Array;
}

interface DecodedOrigins {
    lane: Int32Array;
    call: Int32Array;
    waitKind: Float64Array;
    kind: Float64Array;
    begin: Float64Array;
    end: Float64Array;
}
interface Origin { kind: string; lane: number; call: number; begin: number; end: number }

/** A call, a region, a message, a steal, or a stretch outside MPI. An arrow goes from the lane `source`. */
interface Item { kind: string; index: number; lane: number; source?: number; begin: number; end: number }

interface PanelLine { name: string; text: string; item?: Item | null }

interface State {
    from: number;
    to: number;
    /** In rows. */
    top: number;
    bottom: number;
    selected: Item | null;
    /** `function:NAME`, `tag:TAG`, `communicator:NAME`, or empty. */
    find: string;
    /** From 1, or 0. */
    finding: number;
    section: string;
}

interface FlameNode { name: string; times: Float64Array; mean: number; parent: FlameNode | null; children: FlameNode[] }
