// The timeline's zoom, axes and notes. painter.js does the drawing.
/* global Painter, addTooltip, countLabel, secondsLabel */
/* exported RunTimeline */
'use strict';

class RunTimeline {
    /** @param {Drawing} drawing */
    constructor(drawing) {
        this.drawing = drawing;
        this.height = Math.max(1, Math.min(44 * drawing.lanes.length, 512));
        this.canvas = d3.select('#canvas').style('height', `${this.height}px`);
        this.laneAxis = d3.select('#lane-axis').attr('height', this.height);
        this.laneTicks = this.laneAxis.append('g').attr('transform', 'translate(63,0)');
        /** @type {Finding | null} */
        this.finding = null;
        this.isDue = false;

        const redraw = () => this.redraw();
        this.timeZoom = d3.zoom().scaleExtent([1, Math.max(1, drawing.length / 20)]).on('zoom', redraw);
        this.laneZoom = d3.zoom()
                            .scaleExtent([1, Math.max(1, 44 * drawing.lanes.length / this.height)])
                            .on('zoom', redraw)
                            .extent([[0, 0], [1, this.height]])
                            .translateExtent([[0, 0], [1, this.height]]);
        this.width = 0;
        this.fitWidth();
        this.canvas.call(this.timeZoom);
        this.laneAxis.call(this.laneZoom);

        d3.selectAll('#show-messages, #show-path').on('change', redraw);
        d3.select('#zoom-in').on('click', () => this.timeZoom.scaleBy(this.canvas, 2));
        d3.select('#zoom-out').on('click', () => this.timeZoom.scaleBy(this.canvas, 0.5));
        d3.select('#zoom-reset').on('click', () => {
            this.finding = null;
            this.showTimes(0, drawing.length);
            this.laneAxis.call(this.laneZoom.transform, d3.zoomIdentity);
        });
        window.addEventListener('resize', () => {
            const [begin, end] = this.view().x.domain();
            this.fitWidth();
            this.showTimes(begin, end);
        });
        addTooltip(this.canvas.node(), (x, y) => this.describe(x, y));
        // MPI_Init alone can take longer than all the rest.
        const [begin, end] = drawing.run;
        if (end > begin) this.showTimes(begin - (end - begin) / 50, end + (end - begin) / 50);
        this.draw();
    }

    fitWidth() {
        this.width = Math.max(1, this.canvas.node().clientWidth);
        const extent = [[0, 0], [this.width, this.height]];
        this.timeZoom.extent(extent).translateExtent(extent);
    }

    /** @returns {View} */
    view() {
        const {width, height, drawing} = this;
        const x = d3.zoomTransform(this.canvas.node()).rescaleX(d3.scaleLinear([0, drawing.length], [0, width]));
        const y =
            d3.zoomTransform(this.laneAxis.node()).rescaleY(d3.scaleLinear([0, drawing.lanes.length], [0, height]));
        return {x, y, width, height};
    }

    /** @param {number} begin @param {number} end */
    showTimes(begin, end) {
        const {length} = this.drawing;
        const [from, to] = [Math.max(0, begin), Math.min(length, end)];
        const transform = d3.zoomIdentity.scale(length / (to - from)).translate(-from / length * this.width, 0);
        this.canvas.call(this.timeZoom.transform, transform);
    }

    /**
     * Shows its longest instance, and the rank that caused it.
     * @param {Finding} finding
     */
    showFinding(finding) {
        this.finding = finding;
        const margin = Math.max(10, (finding.end - finding.begin) * 0.6);
        this.showTimes(finding.begin - margin, finding.end + margin);
        const count = this.drawing.lanes.length;
        const other = finding.culprit < 0 ? finding.lane : finding.culprit;
        const lanes = Math.min(count, Math.max(32, Math.abs(finding.lane - other) + 8));
        const first = Math.max(0, Math.min(count - lanes, Math.round((finding.lane + other + 1 - lanes) / 2)));
        this.laneAxis.call(
            this.laneZoom.transform, d3.zoomIdentity.scale(count / lanes).translate(0, -first / count * this.height));
    }

    /** At most once a frame. */
    redraw() {
        if (!this.isDue) requestAnimationFrame(() => this.draw());
        this.isDue = true;
    }

    /** @param {number} ticks */
    span(ticks) {
        return secondsLabel(ticks / this.drawing.ticksPerSecond);
    }

    draw() {
        this.isDue = false;
        const {drawing} = this;
        if (drawing.lanes.length === 0) return;
        const view = this.view();
        const density = window.devicePixelRatio;
        const context = this.canvas.attr('width', Math.round(view.width * density))
                            .attr('height', Math.round(view.height * density))
                            .node()
                            .getContext('2d');
        context.scale(density, density);
        context.font = '11px system-ui, sans-serif';

        const painter = new Painter(context, drawing, view);
        const notes = [];
        let narrowCalls = 0;
        for (let i = 0; i < drawing.calls.length; i += 6) {
            const length = drawing.calls[i + 2];
            if (length * painter.pixelsPerTick < 1 && painter.isVisible(drawing.calls[i], drawing.calls[i + 1], length))
                ++narrowCalls;
        }
        const isPartial = drawing.calls.length / 6 < drawing.callsTotal;
        const isCrowded = narrowCalls > (painter.endLane - painter.firstLane) * view.width / 4 &&
            drawing.columnWidth * painter.pixelsPerTick < 4;
        const usesGrid = isPartial || isCrowded || painter.laneHeight < 1;
        painter.lanes();
        if (painter.laneHeight >= 1) painter.regions();
        if (usesGrid) {
            painter.grid();
            const step = Math.max(drawing.columnWidth, 1 / painter.pixelsPerTick);
            notes.push(
                `Aggregated: colours blend the shares of MPI and waiting in each ${this.span(step)}` +
                (painter.laneHeight < 1 ? `, over ${Math.ceil(1 / painter.laneHeight)} ranks a pixel.` : '.'));
        }
        if (painter.laneHeight >= 1) painter.calls(usesGrid ? 2 : 0);
        if (d3.select('#show-messages').property('checked')) {
            const most = painter.laneHeight < 3 ? 20 : 200;
            const inView = painter.messages(most);
            if (inView > most)
                notes.push(`Of ${countLabel(inView)} messages in view, the ${most} longest awaited are drawn.`);
        }
        if (d3.select('#show-path').property('checked')) {
            painter.path();
            if (drawing.pathGrain > 0)
                notes.push(`The critical path is simplified below ${this.span(drawing.pathGrain)}.`);
        }
        if (this.finding) painter.highlight(this.finding);
        this.annotate(view, painter, notes);
    }

    /** @param {View} view @param {Painter} painter @param {string[]} notes */
    annotate(view, painter, notes) {
        const {drawing} = this;
        const seconds = d3.scaleLinear(
            [painter.begin, painter.end].map((ticks) => drawing.start + ticks / drawing.ticksPerSecond),
            [0, view.width]);
        const ticks = Math.max(2, view.width / 130);
        const format = seconds.tickFormat(ticks, 'f');
        d3.select('#time-axis')
            .call(d3.axisBottom(seconds).ticks(ticks).tickFormat((/** @type {number} */ time) => `${format(time)} s`));
        const step = 2 ** Math.max(0, Math.ceil(Math.log2(14 / painter.laneHeight)));
        const lanes =
            d3.range(Math.ceil(painter.firstLane / step) * step, painter.endLane, step)
                .filter(
                    (/** @type {number} */ lane) => Math.abs(view.y(lane + 0.5) - view.height / 2) <= view.height / 2);
        const centres = view.y.copy().domain(view.y.domain().map((/** @type {number} */ lane) => lane - 0.5));
        this.laneTicks.call(d3.axisLeft(centres).tickValues(lanes).tickSize(0).tickFormat(
            (/** @type {number} */ lane) => `rank ${drawing.lanes[lane]}`));

        const [from, to] = seconds.domain().map(seconds.tickFormat(1000, 'f'));
        d3.select('#view').text(`From ${from} s to ${to} s.`);
        const kept =
            [
                {what: 'calls', count: drawing.calls.length / 6, total: drawing.callsTotal},
                {what: 'regions', count: drawing.regions.length / 6, total: drawing.regionsTotal},
                {what: 'messages', count: drawing.messages.length / 4, total: drawing.messagesTotal},
            ].filter(({count, total}) => count < total)
                .map(({what, count, total}) => `${countLabel(count)} of ${countLabel(total)} ${what}`);
        if (kept.length > 0) {
            notes.push(`The page holds the longest ${
                kept.join(', ')}. For more of this view, report again with --from ${from} --to ${to}.`);
        }
        d3.select('#aggregates').text(notes.join(' '));
    }

    /**
     * What lies under the pointer.
     * @param {number} x @param {number} y
     */
    describe(x, y) {
        const {calls, regions, labels, lanes} = this.drawing;
        const view = this.view();
        const [lane, earliest, latest] = [Math.floor(view.y.invert(y)), view.x.invert(x - 1), view.x.invert(x + 1)];
        if (lane < 0 || lane >= lanes.length) return '';
        const lines = [`rank ${lanes[lane]}`];
        const enclosing = [];
        for (let i = 0; i < regions.length; i += 6) {
            if (regions[i] === lane && regions[i + 1] <= earliest && regions[i + 1] + regions[i + 2] >= earliest)
                enclosing.push(i);
        }
        for (const i of enclosing.sort((a, b) => regions[a + 4] - regions[b + 4]).slice(-4)) {
            lines.push(`${labels[regions[i + 3]]}: ${this.span(regions[i + 2])}`);
        }
        let longest = -1;
        for (let i = 0; i < calls.length; i += 6) {
            if (calls[i] !== lane || calls[i + 1] - calls[i + 4] > latest || calls[i + 1] + calls[i + 2] < earliest)
                continue;
            if (longest < 0 || calls[i + 2] + calls[i + 4] > calls[longest + 2] + calls[longest + 4]) longest = i;
        }
        if (longest >= 0) {
            const [, , length, label, polled, waited] = calls.slice(longest, longest + 6);
            lines.push(`${labels[label]}: ${this.span(polled + length)}${
                waited > 0 ? `, of which waiting ${this.span(waited)}` : ''}`);
        }
        return lines.join('\n');
    }
}
