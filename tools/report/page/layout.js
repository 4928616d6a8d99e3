// Where things lie on the timeline's canvas: names of ranks at the left, the lanes, the time axis, and the tracks.
/* exported Layout */
'use strict';

/** Places are in CSS pixels from the top left corner of the lanes. */
class Layout {
    /** @param {Run} run @param {State} state @param {number} canvasWidth */
    constructor(run, state, canvasWidth) {
        const regionHeight = 15;
        const regionRows = Math.min(run.regionDepth, 4);
        this.run = run;
        this.state = state;
        this.left = run.threads.some(Boolean) ? 112 : 72;
        this.width = Math.max(50, Math.floor(canvasWidth) - this.left);
        this.height = Math.max(1, Math.min(run.rows * (64 + regionRows * regionHeight), 400));
        this.axisHeight = 26;
        this.trackHeight = 58;
        this.canvasHeight = this.height + this.axisHeight + run.tracks.length * this.trackHeight;
        this.scale = this.width / (state.to - state.from);

        this.rowHeight = this.height / Math.max(1, state.bottom - state.top);
        /** Lower rows are shaded by their shares of MPI and waiting. */
        this.hasBars = this.rowHeight >= 9;
        this.gap = this.hasBars ? Math.min(6, Math.round(this.rowHeight / 7)) : 0;
        this.regionRows = this.hasBars ? regionRows : 0;
        this.regionHeight = Math.min(regionHeight, Math.floor((this.rowHeight - this.gap) * 0.6 / (regionRows || 1)));
        this.firstRow = Math.floor(state.top);
        this.endRow = Math.min(run.rows, Math.ceil(state.bottom));
        this.endLane = Math.min(run.lanesShown, this.endRow);
    }

    /** @param {number} time */
    x(time) {
        return (time - this.state.from) * this.scale;
    }

    /** @param {number} x */
    time(x) {
        return this.state.from + x / this.scale;
    }

    /** @param {number} row */
    y(row) {
        return (row - this.state.top) * this.rowHeight;
    }

    /**
     * The left edge and the width, in whole pixels. Far-off edges are slow to draw, so they are brought closer.
     * @param {number} begin @param {number} end
     */
    across(begin, end) {
        const left = Math.round(Math.max(-4, Math.min(this.width + 4, this.x(begin))));
        return [left, Math.max(1, Math.round(Math.min(this.width + 4, this.x(end))) - left)];
    }

    /**
     * The top and the height of the strip that has the lane's calls.
     * @param {number} lane
     */
    callStrip(lane) {
        const row = this.run.rowOf(lane);
        const top = Math.round(this.y(row)) + this.regionRows * this.regionHeight;
        return [top, Math.max(1, Math.round(this.y(row + 1)) - this.gap - top)];
    }

    /**
     * The same for regions. The deepest ones share the last strip.
     * @param {number} lane @param {number} depth
     */
    regionStrip(lane, depth) {
        if (this.regionRows === 0) return this.callStrip(lane);
        return [Math.round(this.y(lane)) + Math.min(depth, this.regionRows - 1) * this.regionHeight, this.regionHeight];
    }

    /** @param {number} lane */
    middle(lane) {
        const [top, height] = this.callStrip(lane);
        return top + height / 2;
    }

    /**
     * The part of a message or steal that lies within the times shown, as x and y of its start and of its end.
     * @param {Item} item
     */
    line({lane, source = lane, begin, end}) {
        const [x0, y0, x1, y1] = [this.x(begin), this.middle(source), this.x(end), this.middle(lane)];
        return [[x0, y0], [x1, y1]].flatMap(([x, y]) => {
            const near = Math.max(-20, Math.min(this.width + 20, x));
            return [near, near === x || x0 === x1 ? y : y0 + (y1 - y0) * (near - x0) / (x1 - x0)];
        });
    }

    /**
     * Whether the lane has too many calls in view to tell them apart.
     * @param {number} lane
     */
    isCrowded(lane) {
        const [first, end] = this.run.calls.range(lane, this.state.from, this.state.to);
        return end - first > this.width / 2;
    }
}
