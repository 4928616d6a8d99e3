// Draws the timeline whenever the view changes, with its legend and the notes on what it leaves out.
/* global BarPainter, Describer, GroundPainter, Layout, LinkPainter, addTooltip, colour, countLabel, describeTrack */
/* global itemAt, paintAxes, paintTracks */
/* exported Timeline */
'use strict';

class Timeline {
    /** @param {Viewer} viewer */
    constructor(viewer) {
        const {run} = viewer;
        this.viewer = viewer;
        this.run = run;
        /** @type {HTMLCanvasElement} */
        this.canvas = d3.select('#canvas').node();
        this.ground = new GroundPainter(run);
        this.messagesInView = new Int32Array(run.messages.sent.length);
        this.layout = new Layout(run, viewer.state, this.canvas.clientWidth);
        /** @type {Item[]} */
        this.arrows = [];
        this.isDue = false;
        this.renewTooltip = addTooltip(this.canvas, (x, y) => this.describe(x - this.layout.left, y));

        const redraw = () => {
            if (!this.isDue) requestAnimationFrame(() => this.isDue && this.draw());
            this.isDue = true;
        };
        viewer.listeners.push(redraw);
        window.addEventListener('resize', redraw);
        d3.selectAll('#show-messages, #show-path').on('change', redraw);
        d3.select('#zoom-in').on('click', () => viewer.go(viewer.zoomed(0.5)));
        d3.select('#zoom-out').on('click', () => viewer.go(viewer.zoomed(2)));
        d3.select('#zoom-reset').on('click', () => viewer.go(viewer.opening));
        d3.select('#to-detail').on('click', () => viewer.go(this.nearestDetail()));
        this.addLegend();
    }

    addLegend() {
        const {samples, calls, steals, overview} = this.run;
        const keys = [
            ['mpi', 'MPI'],
            ['waiting', 'Waiting'],
            calls.polls.length > 0 && ['polls', 'Polling'],
            this.run.regionDepth > 0 && ['region-0', 'Region'],
            steals.time.length > 0 && ['steal', 'Steal'],
            ['computation', overview.hottest.length > 0 ? 'Other, or no sample' : 'Computation'],
            ...overview.hottest.map((name, i) => [`function-${i}`, name]),
            ...[['descheduled', 'Waiting for a CPU'], ['sleep', 'Asleep'], ['io', 'I/O']].filter(
                (_, i) => samples.activity.includes(i + 1)),
        ];
        for (const [ink, text] of /** @type {string[][]} */ (keys.filter(Boolean))) {
            const key = d3.select('#legend').append('span').attr('title', text);
            key.append('span').attr('class', 'swatch').style('background', colour(ink));
            key.append('span').text(text);
        }
    }

    /** The window of full detail that is closest to the middle of the view. */
    nearestDetail() {
        const {run, run: {detail: {holes}}, viewer: {state: {from, to}}} = this;
        const middle = (from + to) / 2;
        const windows = [...holes, [run.end]]
                            .map(([end], i) => [i === 0 ? run.begin : holes[i - 1][1], end])
                            .filter(([begin, end]) => end > begin);
        const distances = windows.map(([begin, end]) => Math.max(begin - middle, middle - end));
        const [begin, end] = windows[distances.indexOf(Math.min(...distances))] || [from, to];
        return {from: begin, to: Math.min(end - 1, begin + to - from)};
    }

    /** @param {number} x @param {number} y */
    itemAt(x, y) {
        return itemAt(this.layout, this.arrows, x, y);
    }

    /** @param {number} x @param {number} y */
    describe(x, y) {
        const {layout, run} = this;
        if (x < 0) return '';
        if (y >= layout.height) return describeTrack(layout, x, y);
        const item = this.itemAt(x, y);
        if (item) return new Describer(run).brief(item);
        return run.hasHole(layout.time(x), layout.time(x)) ? 'An aggregate: the page has only long calls here.' : '';
    }

    draw() {
        this.isDue = false;
        const {canvas, run, viewer: {state}} = this;
        if (canvas.clientWidth === 0) return;
        const layout = this.layout = new Layout(run, state, canvas.clientWidth);
        const density = window.devicePixelRatio;
        const [width, height] =
            [layout.left + layout.width, layout.canvasHeight].map((size) => Math.round(size * density));
        if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
        const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
        context.setTransform(density, 0, 0, density, layout.left * density, 0);
        context.clearRect(-layout.left, 0, layout.left + layout.width, layout.canvasHeight);
        context.font = '11px system-ui, sans-serif';
        context.textBaseline = 'middle';

        context.save();
        context.beginPath();
        context.rect(0, 0, layout.width, layout.height);
        context.clip();
        const hasAggregates = this.ground.paint(context, layout);
        new BarPainter(context, layout).paint();
        const links = new LinkPainter(context, layout);
        if (d3.select('#show-path').property('checked')) links.criticalPath();
        if (d3.select('#show-messages').property('checked')) links.messages(this.messagesInView);
        links.steals();
        if (state.selected) links.selection(state.selected);
        context.restore();
        paintAxes(context, layout);
        paintTracks(context, layout);

        this.arrows = links.arrows;
        this.annotate(hasAggregates, links.notes);
        this.renewTooltip();
    }

    /** @param {boolean} hasAggregates @param {string[]} notes */
    annotate(hasAggregates, notes) {
        const {run, layout, layout: {state}} = this;
        const seconds = d3.scaleLinear([run.seconds(state.from), run.seconds(state.to)], [0, 1]);
        const [from, to] = seconds.domain().map(seconds.tickFormat(1000, 'f'));
        d3.select('#view').text(`From ${from} s to ${to} s, which is ${run.duration(state.to - state.from)}.`);

        const lanes = Math.ceil(1 / layout.rowHeight);
        const shaded = `Aggregated: colours blend the shares of MPI and waiting${
            lanes > 1 ? `, over ${lanes} rows a pixel` : ''}. Zoom in on the ranks to see calls.`;
        const striped = 'Aggregated: a striped column is no call. Its height is the share of MPI and waiting.';
        if (hasAggregates) notes.unshift(layout.hasBars ? striped : shaded);
        const hasHole = run.hasHole(state.from, state.to);
        if (hasHole) {
            notes.push(
                `The page cannot hold all ${
                    countLabel(run.detail.callsInScope)} calls. Hatched times have only shares ` +
                `and the longest calls and waits. For all of this view, report again with --from ${from} --to ${to}.`);
        }
        if (run.detail.shortCalls > 0)
            notes.push(`Short local calls, which are counted and not drawn: ${countLabel(run.detail.shortCalls)}.`);
        if (run.detail.tracksLeftOut) notes.push('Only the first counters have a track.');
        d3.select('#aggregates').text(notes.join(' '));
        d3.select('#to-detail').property('hidden', !hasHole);
    }
}
