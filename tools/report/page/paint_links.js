// Paints what goes from lane to lane: messages, steals and the critical path. And it marks the selection.
/* global colour, countLabel, firstWhere */
/* exported LinkPainter */
'use strict';

class LinkPainter {
    /** @param {CanvasRenderingContext2D} context @param {Layout} layout */
    constructor(context, layout) {
        this.context = context;
        this.layout = layout;
        this.run = layout.run;
        /** @type {Item[]} */
        this.arrows = [];
        /** @type {string[]} */
        this.notes = [];
    }

    /** @param {Item} item @param {string} ink @param {number} thickness */
    arrow(item, ink, thickness) {
        const {context, layout} = this;
        const [x0, y0, x1, y1] = layout.line(item);
        const angle = Math.atan2(y1 - y0, x1 - x0);
        const head = Math.min(6, layout.rowHeight / 2) + thickness * 2;
        context.strokeStyle = context.fillStyle = colour(ink);
        context.lineWidth = thickness;
        context.beginPath();
        context.moveTo(x0, y0);
        context.lineTo(x1, y1);
        context.stroke();
        context.beginPath();
        context.moveTo(x1, y1);
        for (const side of [-0.35, 0.35])
            context.lineTo(x1 - head * Math.cos(angle + side), y1 - head * Math.sin(angle + side));
        context.fill();
    }

    /**
     * Of too many arrows, a faint and even choice is drawn.
     * @param {'message' | 'steal'} kind @param {Int32Array} inView @param {number} thickness
     */
    arrowsOf(kind, inView, thickness) {
        const most = this.layout.hasBars ? 400 : 100;
        const count = inView.length <= most ? inView.length : most / 8;
        if (count < inView.length)
            this.notes.push(`Of ${countLabel(inView.length)} ${kind}s in view, ${Math.ceil(count)} are drawn.`);
        this.context.globalAlpha = count < inView.length ? 0.3 : count > most / 4 ? 0.5 : 0.8;
        for (let i = 0; i < count; ++i) {
            // Steps of the golden ratio spread evenly, and keep to no rank or direction of a regular exchange.
            const at = count < inView.length ? Math.floor(i * 0.6180339887 % 1 * inView.length) : i;
            const item = /** @type {Item} */ (this.run.item(kind, inView[at]));
            this.arrow(item, kind, thickness);
            this.arrows.push(item);
        }
        this.context.globalAlpha = 1;
    }

    /** The first lane and the end of those in the rows shown. */
    lanesInView() {
        const {firstRow, endRow} = this.layout;
        return [firstRow, endRow > this.run.lanesShown ? this.run.ranks.length : endRow];
    }

    /** @param {Int32Array} found Room for all messages. */
    messages(found) {
        const {sent, received, from, to} = this.run.messages;
        const {from: begin, to: end} = this.layout.state;
        const [first, last] = this.lanesInView();
        let count = 0;
        for (let i = 0; i < sent.length; ++i) {
            if ((sent[i] > end && received[i] > end) || (sent[i] < begin && received[i] < begin)) continue;
            if ((to[i] >= first && to[i] < last) || (from[i] >= first && from[i] < last)) found[count++] = i;
        }
        this.arrowsOf('message', found.subarray(0, count), 1);
    }

    steals() {
        const {steals: {time, thief, victim}, laneOfRank} = this.run;
        const {from, to} = this.layout.state;
        const [first, last] = this.lanesInView();
        /** @param {number | undefined} lane */
        const isInView = (lane) => lane !== undefined && lane >= first && lane < last;
        const found = [];
        for (let i = firstWhere(0, time.length, (each) => time[each] >= from); time[i] <= to; ++i) {
            if (isInView(thief[i]) || isInView(laneOfRank.get(victim[i]))) found.push(i);
        }
        this.arrowsOf('steal', Int32Array.from(found), 2);
    }

    /** Along the foot of the lanes. Where it changes lanes too often, the links between them would hide the rest. */
    criticalPath() {
        const {context, layout, run} = this;
        const {lane, begin, length} = run.path;
        const first = firstWhere(0, lane.length, (i) => begin[i] + length[i] >= layout.state.from);
        const end = firstWhere(first, lane.length, (i) => begin[i] > layout.state.to);
        const isLinked = (end - first) * 12 < layout.width;
        /** @param {number} i */
        const level = (i) => layout.callStrip(lane[i]).reduce((top, height) => top + height) - 2;
        /** @type {Map<number, number>} */
        const painted = new Map();
        context.fillStyle = colour('path');
        for (let i = first; i < end; ++i) {
            const [left, width] = layout.across(begin[i], begin[i] + length[i]);
            if (painted.get(lane[i]) !== left + width) context.fillRect(left, level(i), width, 2);
            painted.set(lane[i], left + width);
            if (isLinked && i > 0 && width >= 3) context.fillRect(left, level(i) + 1, 1, level(i - 1) - level(i));
        }
        if (run.overview.pathGrain * layout.scale > 1)
            this.notes.push(`The critical path is simplified below ${run.duration(run.overview.pathGrain)}.`);
    }

    /** @param {Item} item @param {string} ink @param {string} caption @param {number} above The caption's line. */
    mark(item, ink, caption = '', above = 0) {
        const {context, layout, run} = this;
        if (item.kind === 'message' || item.kind === 'steal') return this.arrow(item, ink, 3);
        if (item.end < layout.state.from || item.begin > layout.state.to) return;
        const [left, width] = layout.across(item.begin, item.end);
        const [top, height] = item.kind === 'region' ? layout.regionStrip(item.lane, run.regions.depth[item.index]) :
                                                       layout.callStrip(item.lane);
        context.strokeStyle = context.fillStyle = colour(ink);
        context.lineWidth = 2;
        context.strokeRect(left - 1, top + 1, width + 2, Math.max(1, height - 2));
        if (!caption) return;
        const room = context.measureText(caption).width + 8;
        const [x, y] = [Math.max(0, Math.min(layout.width - room, left - 2)), top + height - 14 * (above + 1)];
        context.fillRect(x, y, room, 14);
        context.fillStyle = 'white';
        context.fillText(caption, x + 4, y + 7);
    }

    /** @param {Item} item */
    selection(item) {
        for (const {partner, origin} of this.run.causes(item)) {
            const isClose = origin && partner && origin.lane === partner.lane &&
                Math.abs(origin.begin - partner.begin) * this.layout.scale < 60;
            if (origin) this.mark(origin, 'origin', 'origin', isClose ? 1 : 0);
            if (partner) this.mark(partner, 'partner', 'partner');
        }
        this.mark(item, 'ink');
    }
}
