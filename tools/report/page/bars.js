// The calls, or the regions, of all lanes. Those of one lane lie together, in the order in which they begin.
/* global Facts, firstWhere */
/* exported BarKind, Labels, Bars */
'use strict';

const BarKind = Object.freeze({call: 0, polls: 1, event: 2, region: 3});

/** What many bars have in common: a name, a call path and a kind. */
class Labels {
    /** @param {Pack<Detail>} pack */
    constructor(pack) {
        this.pack = pack;
        this.names = pack.sums('labels.name');
        this.paths = pack.sums('labels.path');
        const kinds = pack.column('labels.kind');
        this.kinds = Uint8Array.from(kinds, (kind) => kind >> 1);
        this.unfinished = Uint8Array.from(kinds, (kind) => kind & 1);
    }

    /** @param {number} label */
    name(label) {
        return this.pack.json.names[this.names[label]];
    }

    /** @param {number} label */
    path(label) {
        return this.pack.path(this.paths[label]);
    }

    /**
     * `MPI_Send at relax (solver.c:88)`
     * @param {number} label
     */
    text(label) {
        const {pack, paths} = this;
        return this.name(label) + (paths[label] < 0 ? '' : ` at ${pack.json.names[pack.frameNames[paths[label]]]}`);
    }
}

class Bars {
    /** @param {Pack<Detail>} pack @param {'calls' | 'regions'} table @param {Labels} labels */
    constructor(pack, table, labels) {
        const starts = this.starts = pack.starts(`${table}.count`);
        const begin = this.begin = pack.column(`${table}.gap`);
        const end = this.end = pack.column(`${table}.length`);
        /** The latest end on the lane so far. Unlike `end`, it grows where bars nest. */
        const reach = this.reach = new Float64Array(begin.length);
        for (let lane = 0; lane + 1 < starts.length; ++lane) {
            for (let i = starts[lane], last = 0, latest = 0; i < starts[lane + 1]; ++i) {
                begin[i] += last;
                last = end[i] += begin[i];
                reach[i] = latest = Math.max(latest, last);
            }
        }
        const label = this.label = new Int32Array(pack.column(`${table}.label`));
        this.depth = pack.column(`${table}.depth`);
        this.facts = new Facts(pack, table);

        /** For a series of polls, their number; and for every bar, the part of it that is spent in MPI. */
        const polls = pack.column(`${table}.polls`);
        this.polls = new Float64Array(polls.length > 0 ? begin.length : 0);
        this.busy = new Float64Array(this.polls.length);
        for (let i = 0, at = 0; at < polls.length; ++i) {
            if (labels.kinds[label[i]] !== BarKind.polls) continue;
            this.polls[i] = polls[at++];
            this.busy[i] = polls[at++];
        }
    }

    /** @param {number} index */
    laneOf(index) {
        return firstWhere(0, this.starts.length, (lane) => this.starts[lane] > index) - 1;
    }

    /**
     * The first index and the end of a range that has all the lane's bars that touch those times.
     * @param {number} lane @param {number} from @param {number} to
     */
    range(lane, from, to) {
        const first = firstWhere(this.starts[lane], this.starts[lane + 1], (i) => this.reach[i] >= from);
        return [first, firstWhere(first, this.starts[lane + 1], (i) => this.begin[i] > to)];
    }

    /**
     * The bars that cover all of those times, the outermost first.
     * @param {number} lane @param {number} from @param {number} to
     */
    around(lane, from, to) {
        const [first, end] = this.range(lane, to, from);
        const found = [];
        for (let i = first; i < end; ++i) {
            if (this.end[i] >= to) found.push(i);
        }
        return found;
    }

    /**
     * The bar that is closest to `time`, or -1 if the lane has none.
     * @param {number} lane @param {number} time
     */
    nearest(lane, time) {
        const around = this.around(lane, time, time);
        if (around.length > 0) return around[around.length - 1];
        const [first, end] = [this.starts[lane], this.starts[lane + 1]];
        const next = firstWhere(first, end, (i) => this.begin[i] > time);
        if (next === first) return next < end ? next : -1;
        return next < end && this.begin[next] - time < time - this.end[next - 1] ? next : next - 1;
    }
}
