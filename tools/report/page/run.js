// All that the timeline knows of a run, and the items in it that can be selected. Times are ticks since its start.
/* global Bars, Labels, Messages, Samples, Waits, firstWhere, secondsLabel */
/* exported Run */
'use strict';

class Run {
    /** @param {Pack<Overview>} overview @param {Pack<Detail>} detail */
    constructor(overview, detail) {
        this.overview = overview.json;
        this.detail = detail.json;
        this.begin = overview.json.shown[0];
        this.end = overview.json.shown[1];
        this.ranks = overview.sums('lanes.rank');
        this.threads = overview.column('lanes.thread');
        this.labels = new Labels(detail);
        this.calls = new Bars(detail, 'calls', this.labels);
        this.regions = new Bars(detail, 'regions', this.labels);
        this.waits = new Waits(detail, this.calls);
        this.messages = new Messages(detail, this.calls);
        this.samples = new Samples(overview, this.calls);
        this.steals = {
            time: detail.sums('steals.time'),
            thief: detail.column('steals.thief'),
            victim: detail.column('steals.victim'),
            jobs: detail.column('steals.jobs'),
        };
        this.path = {
            lane: overview.column('path.lane'),
            begin: overview.sums('path.begin'),
            length: overview.column('path.length'),
        };
        /** The share of each cell's time, in fiftieths. */
        this.grid = {mpi: detail.column('grid.mpi'), waiting: detail.column('grid.waiting')};
        this.tracks = [...detail.json.tracks, ...overview.json.tracks];
        this.regionDepth = this.regions.depth.reduce((most, depth) => Math.max(most, depth + 1), 0);

        /** The lanes that --ranks has left out share the last row. */
        this.lanesShown = overview.json.lanesShown;
        this.rows = this.lanesShown + Number(this.ranks.length > this.lanesShown);
        /** @type {Map<number, number>} */
        this.laneOfRank = new Map();
        for (let lane = this.ranks.length - 1; lane >= 0; --lane) this.laneOfRank.set(this.ranks[lane], lane);
    }

    /** @param {number} lane */
    rowOf(lane) {
        return Math.min(lane, this.lanesShown);
    }

    /** @param {number} lane */
    laneName(lane) {
        return `rank ${this.ranks[lane]}${this.threads[lane] === 0 ? '' : ` thread ${this.threads[lane]}`}`;
    }

    /** @param {number} ticks */
    seconds(ticks) {
        return ticks / this.overview.ticksPerSecond;
    }

    /** @param {number} ticks */
    duration(ticks) {
        return ticks === 0 ? '0 ns' : secondsLabel(this.seconds(ticks));
    }

    /**
     * The first of the holes that ends after `time`. In a hole, the page has only the longest calls.
     * @param {number} time
     */
    holeFrom(time) {
        const {holes} = this.detail;
        return firstWhere(0, holes.length, (i) => holes[i][1] > time);
    }

    /** @param {number} from @param {number} to */
    hasHole(from, to) {
        const hole = this.detail.holes[this.holeFrom(from)];
        return hole !== undefined && hole[0] <= to;
    }

    /** @param {string} kind @param {number} index @returns {Item | null} */
    item(kind, index) {
        const {messages, steals} = this;
        const bars = kind === 'call' ? this.calls : kind === 'region' ? this.regions : null;
        if (bars && index in bars.begin)
            return {kind, index, lane: bars.laneOf(index), begin: bars.begin[index], end: bars.end[index]};
        if (kind === 'message' && index in messages.sent) {
            const [begin, end] = [messages.sent[index], messages.received[index]];
            return {kind, index, lane: messages.to[index], source: messages.from[index], begin, end};
        }
        if (kind === 'steal' && index in steals.time) {
            const [lane, time] = [steals.thief[index], steals.time[index]];
            return {kind, index, lane, source: this.laneOfRank.get(steals.victim[index]), begin: time, end: time};
        }
        return null;
    }

    /** @param {number} lane @param {number} begin @param {number} end @returns {Item} */
    stretch(lane, begin, end) {
        return {kind: 'stretch', index: lane, lane, begin, end};
    }

    /**
     * For each wait of a call: the call that ended it, and what made that call late.
     * @param {Item} item
     */
    causes(item) {
        return (item.kind === 'call' ? this.waits.of(item.index) : []).map((wait) => {
            const origin = this.waits.origin(wait);
            const call = origin && origin.kind !== 'computation' ? this.item('call', origin.call) : null;
            const isCall = origin && call && call.end >= origin.end;
            return {
                wait,
                partner: this.item('call', this.waits.partner[wait]),
                origin: isCall ? call : origin && this.stretch(origin.lane, origin.begin, origin.end),
                originKind: origin ? origin.kind : '',
            };
        });
    }
}
