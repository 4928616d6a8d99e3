// Holds the view and the selection, keeps the address in step with them, and tells the parts of the page of changes.
/* global addressOf, stateFrom */
/* exported Viewer */
'use strict';

class Viewer {
    /** @param {Run} run */
    constructor(run) {
        this.run = run;
        // MPI_Init alone can take longer than all the rest.
        const [begin, end] = run.overview.run[1] > run.overview.run[0] ? run.overview.run : [run.begin, run.end];
        const margin = (end - begin) / 100;
        const nothing = {selected: null, find: '', finding: 0, section: ''};
        this.opening = this.bounded({from: begin - margin, to: end + margin, top: 0, bottom: run.rows, ...nothing});
        this.state = this.opening;
        /** @type {((before: State) => void)[]} */
        this.listeners = [];
        this.gestureTimer = 0;
        window.addEventListener('popstate', () => this.followAddress());
    }

    /** @param {State} state @returns {State} */
    bounded(state) {
        /** @type {(low: number, high: number, least: number, min: number, max: number) => number[]} */
        const fit = (low, high, least, min, max) => {
            if (low >= min && high <= max && high - low >= least) return [low, high];
            const length = Math.min(max - min, Math.max(least, high - low));
            const start = Math.max(min, Math.min(max - length, (low + high - length) / 2));
            return [start, start + length];
        };
        const {run} = this;
        const [from, to] = fit(state.from, state.to, 20, run.begin, run.end);
        const [top, bottom] = fit(state.top, state.bottom, 4, 0, run.rows);
        return {...state, from, to, top, bottom};
    }

    /** @param {State} state */
    set(state) {
        const before = this.state;
        this.state = this.bounded(state);
        for (const listener of this.listeners) listener(before);
    }

    followAddress() {
        clearTimeout(this.gestureTimer);
        this.gestureTimer = 0;
        this.set(stateFrom(this.run, location.hash, this.opening));
    }

    writeAddress() {
        clearTimeout(this.gestureTimer);
        this.gestureTimer = 0;
        const address = addressOf(this.run, this.state, this.opening);
        if (address !== (location.hash || '#')) history.pushState(null, '', address);
    }

    /**
     * A step that Back undoes.
     * @param {Partial<State>} changes
     */
    go(changes) {
        if (this.gestureTimer) this.writeAddress();
        this.set({...this.state, section: '', ...changes});
        this.writeAddress();
    }

    /**
     * One of many quick changes, such as those of a drag. Back undoes them together.
     * @param {Partial<State>} changes
     */
    move(changes) {
        this.set({...this.state, section: '', ...changes});
        clearTimeout(this.gestureTimer);
        this.gestureTimer = window.setTimeout(() => this.writeAddress(), 250);
    }

    /**
     * Times that are `factor` as long, with the place that is `fixed` of the way across staying where it is.
     * @param {number} factor @param {number} fixed
     */
    zoomed(factor, fixed = 0.5) {
        const {from, to} = this.state;
        const length = Math.max(20, (to - from) * factor);
        const start = from + (to - from - length) * fixed;
        return {from: start, to: start + length};
    }

    /** @param {number} factor @param {number} fixed */
    zoomedRows(factor, fixed = 0.5) {
        const {top, bottom} = this.state;
        const count = Math.max(4, (bottom - top) * factor);
        const start = top + (bottom - top - count) * fixed;
        return {top: start, bottom: start + count};
    }

    /**
     * The rows that show all of `lanes` if that leaves them readable, and otherwise the first.
     * @param {number[]} lanes
     */
    rowsFor(lanes) {
        const readable = 32;
        const {top, bottom} = this.state;
        let rows = lanes.filter((lane) => lane >= 0).map((lane) => this.run.rowOf(lane));
        if (Math.max(...rows) - Math.min(...rows) > readable - 2) rows = rows.slice(0, 1);
        const [low, high] = [Math.min(...rows), Math.max(...rows) + 1];
        if (rows.length === 0 || (bottom - top <= readable && low >= top && high <= bottom)) return {top, bottom};
        const count = Math.max(high - low + 2, Math.min(16, Math.round(bottom - top)));
        const start = Math.round((low + high - count) / 2);
        return {top: start, bottom: start + count};
    }

    /**
     * Selects an item, and fits the view to it and to what it waits for.
     * @param {Item} item @returns {Partial<State>}
     */
    fitted(item) {
        const {run} = this;
        const causes = run.causes(item);
        const others = /** @type {Item[]} */ (causes.flatMap(({partner, origin}) => [partner, origin]).filter(Boolean));
        const begin = Math.min(item.begin, item.end, ...causes.map(({wait}) => run.waits.begin[wait]));
        const end = Math.max(item.begin, item.end);
        const margin = Math.max((end - begin) * 0.6, run.overview.ticksPerSecond * 1e-6);
        const lanes = [item.lane, item.source === undefined ? -1 : item.source, ...others.map(({lane}) => lane)];
        return {selected: item, from: begin - margin, to: end + margin, ...this.rowsFor(lanes)};
    }

    /**
     * Selects an item, and changes the view no more than it takes to see it.
     * @param {Item} item @returns {Partial<State>}
     */
    revealed(item) {
        const {from, to} = this.state;
        const length = item.end - item.begin;
        if (length > 0 && length * 5000 < to - from) return this.fitted(item);
        const shift = item.end > from && item.begin < to ? 0 : (item.begin + item.end - from - to) / 2;
        return {selected: item, from: from + shift, to: to + shift, ...this.rowsFor([item.lane])};
    }
}
