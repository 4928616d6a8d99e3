// The shares of MPI and of waiting in each column of pixels, for one lane or for several together.
/* exported Shares */
'use strict';

class Shares {
    /** @param {Layout} layout */
    constructor(layout) {
        const {run, width, state} = layout;
        const {holes, gridColumns, gridWidth} = run.detail;
        this.layout = layout;
        this.mpi = new Float64Array(width + 1);
        this.waiting = new Float64Array(width + 1);
        /** Where the page lacks calls, the shares come from the grid. */
        this.isHole = new Uint8Array(width);
        for (let i = run.holeFrom(state.from); i < holes.length && holes[i][0] < state.to; ++i) {
            const [begin, end] = holes[i].map((time) => Math.max(0, layout.x(time)));
            this.isHole.fill(1, Math.floor(begin), Math.ceil(end));
        }
        this.hasHoles = this.isHole.includes(1);
        this.gridEdges = Int32Array.from(
            this.mpi,
            (_, x) => Math.max(0, Math.min(gridColumns - 1, Math.floor((layout.time(x) - run.begin) / gridWidth))));
        this.gridSums = new Float64Array(gridColumns);
    }

    /**
     * Fills `mpi` and `waiting` with the mean of those lanes.
     * @param {number} firstLane @param {number} endLane
     */
    measure(firstLane, endLane) {
        const {run: {calls, waits, grid}, state: {from, to}} = this.layout;
        const {mpi, waiting} = this;
        const weight = 1 / (endLane - firstLane);
        mpi.fill(0);
        waiting.fill(0);
        for (let lane = firstLane; lane < endLane; ++lane) {
            this.add(mpi, calls.begin, calls.end, calls.busy, calls.range(lane, from, to), weight);
            this.add(waiting, waits.begin, waits.end, noPolls, waits.range(lane, from, to), weight);
        }
        if (this.hasHoles) {
            this.takeFromGrid(mpi, grid.mpi, firstLane, endLane);
            this.takeFromGrid(waiting, grid.waiting, firstLane, endLane);
        }
    }

    /**
     * This loop sees every call in view, so it decides how long a redraw takes.
     * @param {Float64Array} sums @param {Float64Array} begins @param {Float64Array} ends
     * @param {Float64Array} busy @param {number[]} range @param {number} weight
     */
    add(sums, begins, ends, busy, [first, end], weight) {
        const {scale, width, state: {from}} = this.layout;
        const hasPolls = busy.length > 0;
        const ticksPerPixel = 1 / scale;
        for (let i = first; i < end;) {
            let left = (begins[i] - from) * scale;
            let right = (ends[i] - from) * scale;
            const part = hasPolls && busy[i] > 0 ? weight * Math.min(1, busy[i] / (ends[i] - begins[i])) : weight;
            ++i;
            if (left < 0) left = 0;
            if (right > width) right = width;
            if (right <= left) continue;
            let x = left | 0;
            for (; x + 1 < right; left = ++x) sums[x] += (x + 1 - left) * part;

            // Those that end in the same pixel need only their lengths.
            const edge = from + (x + 1) * ticksPerPixel;
            let ticks = 0;
            for (; i < end && ends[i] <= edge; ++i) ticks += hasPolls && busy[i] > 0 ? busy[i] : ends[i] - begins[i];
            sums[x] += (right - left) * part + ticks * scale * weight;
        }
    }

    /** @param {Float64Array} shares @param {Float64Array} cells @param {number} firstLane @param {number} endLane */
    takeFromGrid(shares, cells, firstLane, endLane) {
        const {gridSums, gridEdges, isHole} = this;
        const [first, last] = [gridEdges[0], gridEdges[isHole.length]];
        gridSums.fill(0, first, last + 1);
        for (let lane = firstLane; lane < endLane; ++lane) {
            for (let at = first; at <= last; ++at) gridSums[at] += cells[lane * gridSums.length + at];
        }
        for (let x = 0; x < isHole.length; ++x) {
            if (!isHole[x]) continue;
            const end = Math.max(gridEdges[x] + 1, gridEdges[x + 1]);
            let sum = 0;
            for (let at = gridEdges[x]; at < end; ++at) sum += gridSums[at];
            shares[x] = sum / (50 * (end - gridEdges[x]) * (endLane - firstLane));
        }
    }
}

const noPolls = new Float64Array(0);
