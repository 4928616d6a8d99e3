// The data that page.cpp writes. Debian has no type declarations for D3.
declare const d3: any;

type Cell = string | number | boolean | null;

interface Sheet {
    key: string;
    title: string;
    total: number;
    isRecord: boolean;
    columns: { key: string; title: string; unit: "text" | "id" | "count" | "bytes" | "seconds" | "share" }[];
    rows: Cell[][];
}

/** A lane is -1 where its rank is not shown. Times are ticks since `Drawing.start`. */
interface Finding { text: string; lane: number; culprit: number; begin: number; end: number }

interface Drawing {
    start: number;
    ticksPerSecond: number;
    length: number;
    /** From the end of MPI_Init to the start of MPI_Finalize. */
    run: number[];
    lanes: string[];
    columns: number;
    columnWidth: number;
    /** A letter from A to Z for each column of each lane. */
    mpi: string;
    waiting: string;
    /** Lane, begin, length, label, how long before `begin` the wait began, and its length. */
    calls: number[];
    callsTotal: number;
    /** Lane, begin, length, label, depth, 0. */
    regions: number[];
    regionsTotal: number;
    labels: string[];
    /** From, to, sent, and the time under way. The longest awaited come first. */
    messages: number[];
    messagesTotal: number;
    /** Lane, begin, length. */
    path: number[];
    pathGrain: number;
}

/** `cells` holds from, to, count and bytes, for blocks of `block` ranks. */
interface Matrix { ranks: number; block: number; cells: number[] }

interface PageData {
    path: string;
    headline: string;
    verdict: string;
    warnings: string[];
    findings: Finding[];
    timeline: Drawing;
    messages: Matrix;
    oneSided: Matrix;
    sheets: Sheet[];
}

/** What the timeline shows: D3 scales from ticks and from lanes to pixels. */
interface View { x: any; y: any; width: number; height: number }
