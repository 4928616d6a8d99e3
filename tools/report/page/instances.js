// Finds the calls and regions that fit a search, or that a finding is about.
/* global records */
/* exported instancesOfFinding, instancesOfSearch */
'use strict';

/** They are not sorted, since there may be millions. An id is the index of a call, or `~index` of a region. */
class Instances {
    /** @param {Run} run @param {number[]} ids @param {(id: number) => number} key Gives their order. */
    constructor(run, ids, key) {
        this.run = run;
        this.ids = ids;
        this.keys = new Float64Array(ids.map(key));
    }

    /** @param {Item | null} item Gives -1 for one that is no instance. */
    indexOf(item) {
        if (!item || (item.kind !== 'call' && item.kind !== 'region')) return -1;
        return this.ids.indexOf(item.kind === 'call' ? item.index : ~item.index);
    }

    /** @param {number} a @param {number} b */
    compare(a, b) {
        return this.keys[a] - this.keys[b] || a - b;
    }

    /**
     * Its place in the order, from 1, or 0.
     * @param {Item | null} item
     */
    position(item) {
        const at = this.indexOf(item);
        let position = 0;
        for (let i = 0; at >= 0 && i < this.keys.length; ++i) position += Number(this.compare(i, at) <= 0);
        return position;
    }

    /**
     * The next after `item` in that direction. After the last comes the first.
     * @param {Item | null} item @param {number} direction @param {number} key Where to start if `item` is no instance.
     */
    next(item, direction, key) {
        const at = this.indexOf(item);
        let [next, first] = [-1, -1];
        for (let i = 0; i < this.keys.length; ++i) {
            if (first < 0 || direction * this.compare(i, first) < 0) first = i;
            const follows = at < 0 ? direction * (this.keys[i] - key) >= 0 : direction * this.compare(i, at) > 0;
            if (follows && (next < 0 || direction * this.compare(i, next) < 0)) next = i;
        }
        if (first < 0) return null;
        const id = this.ids[next < 0 ? first : next];
        return id < 0 ? this.run.item('region', ~id) : this.run.item('call', id);
    }
}

/** @param {Bars} bars @param {boolean[]} labelFits */
function barsWithLabel(bars, labelFits) {
    const found = [];
    for (let i = 0; i < bars.label.length; ++i) {
        if (labelFits[bars.label[i]]) found.push(i);
    }
    return found;
}

/**
 * Leaves out the calls that the page has only because a message or a wait names them.
 * @param {Run} run @param {number[]} calls
 */
function callsShown(run, calls) {
    const {starts, begin, end} = run.calls;
    return calls.filter((call) => call < starts[run.lanesShown] && end[call] >= run.begin && begin[call] <= run.end);
}

/**
 * The names that equal `text` in any case, or else those that contain it.
 * @param {string[]} names @param {string} text
 */
function namesLike(names, text) {
    const wanted = text.toLowerCase();
    const equal = names.filter((name) => [wanted, `mpi_${wanted}`, `comm ${wanted}`].includes(name.toLowerCase()));
    return new Set(equal.length > 0 ? equal : names.filter((name) => name.toLowerCase().includes(wanted)));
}

/** @param {Run} run @param {string} what `function`, `tag` or `communicator`. @param {string} text */
function instancesOfSearch(run, what, text) {
    const {calls, regions, labels} = run;
    let [foundCalls, foundRegions] = /** @type {number[][]} */ ([[], []]);
    if (what === 'tag') {
        const {tagNames} = run.detail;
        const names = namesLike(tagNames.map(([, name]) => name), text);
        const tags =
            /^\d+$/.test(text) ? [Number(text)] : tagNames.flatMap(([tag, name]) => names.has(name) ? [tag] : []);
        foundCalls = calls.facts.barsWith('tag', new Set(tags));
    } else if (what === 'communicator') {
        const names = new Set(calls.facts.decode().shapes.flatMap(({fact}) => fact.comm ? [String(fact.comm)] : []));
        const byUuid = records(run.overview.sheets, 'communicators').find(({uuid}) => uuid === text.toLowerCase());
        foundCalls = calls.facts.barsWith('comm', byUuid ? new Set([byUuid.name]) : namesLike([...names], text));
    } else {
        const all = Array.from(labels.names, (_, label) => labels.name(label));
        const names = namesLike([...new Set(all)], text);
        [foundCalls, foundRegions] =
            [calls, regions].map((bars) => barsWithLabel(bars, all.map((name) => names.has(name))));
    }
    const ids = callsShown(run, foundCalls).concat(foundRegions.map((region) => ~region));
    return new Instances(run, ids, (id) => id < 0 ? regions.begin[~id] : calls.begin[id]);
}

/**
 * The calls at the finding's place, those that lose the most time first.
 * @param {Run} run @param {Finding} finding @param {number} label Of a finished call there, or -1.
 */
function instancesOfFinding(run, finding, label) {
    const {calls, waits, labels: {names, paths}} = run;
    const waited = new Float64Array(calls.begin.length);
    waits.call.forEach((call, wait) => waited[call] += waits.end[wait] - waits.begin[wait]);
    const isWait = ['late_sender', 'late_receiver', 'collective', 'rma', 'init_finalize'].includes(finding.kind);
    const isInCall = ['transfer', 'io', 'polling', 'unfinished'].includes(finding.kind);
    /** @param {number} call */
    const lost = (call) => {
        if (isWait) return waited[call];
        if (isInCall) return calls.end[call] - calls.begin[call] - waited[call];
        const isFirst = call === calls.starts[calls.laneOf(call)];
        return isFirst || run.hasHole(calls.end[call - 1], calls.begin[call]) ? 0 :
                                                                                calls.begin[call] - calls.end[call - 1];
    };
    const labelFits = Array.from(names, (name, each) => name === names[label] && paths[each] === paths[label]);
    const ids = callsShown(run, barsWithLabel(calls, labelFits)).filter((call) => lost(call) > 0);
    return new Instances(run, ids, (call) => -lost(call));
}
