// Paints single calls with their waits, and regions.
/* global BarKind, colour */
/* exported BarPainter */
'use strict';

/** @type {Map<string, number>} */
const textWidths = new Map();

class BarPainter {
    /** @param {CanvasRenderingContext2D} context @param {Layout} layout */
    constructor(context, layout) {
        this.context = context;
        this.layout = layout;
        this.run = layout.run;
    }

    paint() {
        const {layout, run} = this;
        for (let lane = layout.firstRow; layout.hasBars && lane < layout.endLane; ++lane) {
            this.regions(lane);
            this.calls(lane, layout.isCrowded(lane) ? 4 : 0);
        }
        if (run.rows > run.lanesShown && layout.endRow === run.rows) {
            const [top, height] = layout.callStrip(run.lanesShown);
            this.context.fillStyle = colour('rule');
            this.context.fillRect(0, Math.floor(top + height / 2), layout.width, 1);
        }
    }

    /**
     * Writes the first of `texts` that fits whole. A line number that is cut off would be a wrong one.
     * @param {string[]} texts @param {number} left @param {number} width @param {number} middle
     */
    write(texts, left, width, middle) {
        const {context} = this;
        const room = Math.min(this.layout.width, left + width) - Math.max(0, left) - 6;
        const fitting = texts.find((text) => {
            const known = textWidths.get(text) || context.measureText(text).width;
            textWidths.set(text, known);
            return known <= room;
        });
        context.fillStyle = colour('ink');
        if (fitting) context.fillText(fitting, Math.max(0, left) + 4, middle);
    }

    /**
     * The bars in view that are at least `narrowest` pixels wide.
     * @param {Bars} bars @param {number} lane @param {number} narrowest
     */
    visible(bars, lane, narrowest) {
        const {state: {from, to}, scale} = this.layout;
        const {begin, end} = bars;
        const [first, last] = bars.range(lane, from, to);
        const shortest = narrowest / scale;
        const found = [];
        for (let i = first; i < last; ++i) {
            if (end[i] - begin[i] >= shortest && end[i] >= from) found.push(i);
        }
        return found;
    }

    /** @param {number} lane @param {number} narrowest */
    calls(lane, narrowest) {
        const {context, layout, run: {calls, waits, labels}} = this;
        const [top, height] = layout.callStrip(lane);
        const shown = this.visible(calls, lane, narrowest);
        const boxes = shown.map((call) => layout.across(calls.begin[call], calls.end[call]));
        for (const [kind, name] of Object.entries({call: 'mpi', polls: 'polls', event: 'ink'})) {
            context.fillStyle = colour(name);
            const wanted = BarKind[/** @type {keyof BarKind} */ (kind)];
            // The program may compute between its polls, so they leave room for the colours of its samples.
            const inset = wanted === BarKind.polls ? Math.floor(height / 2) : 0;
            shown.forEach((call, i) => {
                if (labels.kinds[calls.label[call]] === wanted)
                    context.fillRect(boxes[i][0], top + inset, boxes[i][1], height - inset);
            });
        }

        context.fillStyle = colour('waiting');
        const [first, end] = waits.range(lane, layout.state.from, layout.state.to);
        const shortest = narrowest / layout.scale;
        const visibleWait = 0.5 / layout.scale;
        for (let i = first; i < end; ++i) {
            const length = waits.end[i] - waits.begin[i];
            if (length < visibleWait) continue;
            if (length < shortest && calls.end[waits.call[i]] - calls.begin[waits.call[i]] < shortest) continue;
            const [left, width] = layout.across(waits.begin[i], waits.end[i]);
            context.fillRect(left, top, width, height);
        }

        // A dark line at its start keeps a call apart from the one before.
        context.fillStyle = colour('edge');
        for (const [left, width] of boxes) {
            if (width >= 3) context.fillRect(left, top, 1, height);
        }
        shown.forEach((call, i) => {
            if (boxes[i][1] < 30 || height < 12) return;
            const label = calls.label[call];
            const name = labels.name(label);
            const suffix = labels.unfinished[label] ? ' (unfinished)' : calls.polls[call] ? ' (polling)' : '';
            const texts = [labels.text(label) + suffix, name + suffix, name.replace(/^MPI_/, '')];
            this.write(texts, boxes[i][0], boxes[i][1], top + Math.min(height / 2, 9));
        });
    }

    /** @param {number} lane */
    regions(lane) {
        const {context, layout, run: {regions, labels}} = this;
        const shown = this.visible(regions, lane, 3);
        context.fillStyle = colour('no-region');
        context.fillRect(0, layout.regionStrip(lane, 0)[0], layout.width, layout.regionRows * layout.regionHeight);
        this.narrowRegions(lane);
        shown.forEach((region, i) => {
            const depth = regions.depth[region];
            const [top, height] = layout.regionStrip(lane, depth);
            const [left, width] = layout.across(regions.begin[region], regions.end[region]);
            context.fillStyle = colour(`region-${labels.names[regions.label[region]] % 4}`);
            context.fillRect(left, top, width - 1, Math.max(1, height - 1));
            const isPaintedOver = depth + 1 >= layout.regionRows && regions.depth[shown[i + 1]] > depth;
            if (width < 20 || height < 12 || isPaintedOver) return;
            const name = labels.name(regions.label[region]);
            this.write([name, `${name.slice(0, Math.floor(width / 8) - 1)}…`], left, width, top + height / 2);
        });
    }

    /**
     * Regions that are too short to be bars leave a thin line.
     * @param {number} lane
     */
    narrowRegions(lane) {
        const {context, layout, run: {regions: {begin, end, depth}}} = this;
        const [first, last] = this.run.regions.range(lane, layout.state.from, layout.state.to);
        const {scale, regionRows, state: {from}} = layout;
        const lines = Array.from({length: regionRows}, () => ({left: -9, right: -9}));
        /** @param {number} row */
        const finish = (row) => {
            const [top, height] = layout.regionStrip(lane, row);
            context.fillRect(
                lines[row].left, top + Math.floor(height / 3), lines[row].right - lines[row].left, height / 3);
        };
        context.fillStyle = colour('region-0');
        for (let i = first; i < last; ++i) {
            if ((end[i] - begin[i]) * scale >= 3 || end[i] < from) continue;
            const row = Math.min(depth[i], regionRows - 1);
            const left = Math.floor((begin[i] - from) * scale);
            if (left > lines[row].right) {
                finish(row);
                lines[row].left = left;
            }
            lines[row].right = Math.floor((end[i] - from) * scale) + 1;
        }
        lines.forEach((_, row) => finish(row));
    }
}
