// Paints one view of the timeline, layer by layer.
/* global colour */
/* exported Painter */
'use strict';

class Painter {
    /** @param {CanvasRenderingContext2D} context @param {Drawing} drawing @param {View} view */
    constructor(context, drawing, view) {
        this.context = context;
        this.drawing = drawing;
        this.view = view;
        /** @type {number[]} */
        const [begin, end] = view.x.domain();
        this.begin = begin;
        this.end = end;
        this.pixelsPerTick = view.width / (end - begin);
        this.firstLane = Math.max(0, Math.floor(view.y.domain()[0]));
        this.endLane = Math.min(drawing.lanes.length, Math.ceil(view.y.domain()[1]));
        /** @type {number} */
        this.laneHeight = view.y(1) - view.y(0);
        this.gap = this.laneHeight >= 6 ? Math.ceil(this.laneHeight / 10) : 0;
    }

    /**
     * Far-off coordinates are slow to draw, and imprecise.
     * @param {number} time
     */
    pixel(time) {
        return Math.max(-4, Math.min(this.view.width + 4, (time - this.begin) * this.pixelsPerTick));
    }

    /** @param {number} lane @param {number} begin @param {number} length */
    isVisible(lane, begin, length) {
        return lane >= this.firstLane && lane < this.endLane && begin <= this.end && begin + length >= this.begin;
    }

    /** @param {number} lane @param {number} begin @param {number} length @returns {[number, number, number, number]} */
    box(lane, begin, length) {
        const left = this.pixel(begin);
        const width = Math.max(1, this.pixel(begin + length) - left);
        return [left, this.view.y(lane) + this.gap, width, this.laneHeight - 2 * this.gap];
    }

    /**
     * Names a bar that has the room.
     * @param {number[]} box @param {string} text @param {string} ink
     */
    label([left, top, width, height], text, ink) {
        if (width < 48 || height < 12) return;
        const {context} = this;
        context.save();
        context.beginPath();
        context.rect(left, top, width - 3, height);
        context.clip();
        context.fillStyle = ink;
        // A line number that is cut off would be a wrong one.
        const fitting = context.measureText(text).width + 8 < width ? text : text.replace(/ at \S+$/, '');
        context.fillText(fitting, Math.max(left, 0) + 4, top + Math.min(height - 3, 12));
        context.restore();
    }

    lanes() {
        this.context.fillStyle = colour('computation');
        for (let lane = this.firstLane; lane < this.endLane; ++lane) {
            this.context.fillRect(...this.box(lane, 0, this.drawing.length));
        }
    }

    /** The shares of MPI and of waiting, averaged over what each pixel covers. */
    grid() {
        const {columns, columnWidth, mpi, waiting} = this.drawing;
        const lanes = this.endLane - this.firstLane;
        const [width, height] = [Math.ceil(this.view.width), Math.min(lanes, Math.ceil(this.view.height))];
        const image = new ImageData(width, height);
        const [blue, orange] = ['mpi', 'waiting'].map((name) => d3.rgb(colour(name)));
        /** @param {number} x */
        const column = (x) =>
            Math.max(0, Math.min(columns - 1, Math.floor((this.begin + x / this.pixelsPerTick) / columnWidth)));
        const edges = Array.from({length: width + 1}, (_, x) => column(x));
        for (let y = 0; y < height; ++y) {
            const [top, bottom] = [y, y + 1].map((row) => this.firstLane + Math.floor(row * lanes / height));
            for (let x = 0; x < width; ++x) {
                let [busy, idle, cells] = [0, 0, 0];
                for (let lane = top; lane < bottom; ++lane) {
                    for (let at = edges[x]; at === edges[x] || at < edges[x + 1]; ++at, ++cells) {
                        const waits = waiting.charCodeAt(lane * columns + at) - 65;
                        idle += waits;
                        busy += Math.max(waits, mpi.charCodeAt(lane * columns + at) - 65);
                    }
                }
                const [share, at] = [idle / (busy || 1), 4 * (y * width + x)];
                image.data[at] = blue.r + share * (orange.r - blue.r);
                image.data[at + 1] = blue.g + share * (orange.g - blue.g);
                image.data[at + 2] = blue.b + share * (orange.b - blue.b);
                image.data[at + 3] = 255 * busy / (25 * cells);
            }
        }
        const buffer = d3.create('canvas').attr('width', width).attr('height', height).node();
        buffer.getContext('2d').putImageData(image, 0, 0);
        this.context.imageSmoothingEnabled = false;
        // Cells as wide as a bar would pass for bars.
        this.context.globalAlpha = columnWidth * this.pixelsPerTick > 40 ? 0.35 : 1;
        this.context.drawImage(buffer, 0, this.view.y(this.firstLane), width, lanes * this.laneHeight);
        this.context.globalAlpha = 1;
        for (let lane = this.firstLane; this.gap > 0 && lane <= this.endLane; ++lane) {
            this.context.clearRect(0, this.view.y(lane) - this.gap, width, 2 * this.gap);
        }
    }

    /** Inner regions start lower, so that the outer ones show above them. */
    regions() {
        const {regions, labels} = this.drawing;
        const visible = [];
        for (let i = 0; i < regions.length; i += 6) {
            const isWide = regions[i + 2] * this.pixelsPerTick >= 1;
            if (isWide && this.isVisible(regions[i], regions[i + 1], regions[i + 2])) visible.push(i);
        }
        const [base, ink] = [d3.hsl(colour('region')), colour('ink')];
        for (const i of visible.sort((a, b) => regions[a + 4] - regions[b + 4])) {
            const box = this.box(regions[i], regions[i + 1], regions[i + 2]);
            const inset = Math.min(regions[i + 4], 5) * box[3] / 12;
            box[1] += inset;
            box[3] -= inset;
            this.context.fillStyle =
                d3.hsl(base.h + (regions[i + 3] % 5 - 2) * 14, base.s, base.l + regions[i + 4] % 2 * 0.07).toString();
            this.context.fillRect(...box);
            this.label(box, labels[regions[i + 3]], ink);
        }
    }

    /** @param {number} narrowest In pixels. */
    calls(narrowest) {
        const {calls, labels} = this.drawing;
        const [mpi, waiting, ink] = ['mpi', 'waiting', 'ink'].map(colour);
        const visible = [];
        for (let i = 0; i < calls.length; i += 6) {
            const length = calls[i + 4] + calls[i + 2];
            if (length * this.pixelsPerTick >= narrowest &&
                this.isVisible(calls[i], calls[i + 1] - calls[i + 4], length))
                visible.push(i);
        }
        this.context.fillStyle = mpi;
        for (const i of visible) this.context.fillRect(...this.box(calls[i], calls[i + 1], calls[i + 2]));
        this.context.fillStyle = waiting;
        for (const i of visible) {
            if (calls[i + 5] * this.pixelsPerTick < 0.5) continue;
            this.context.fillRect(...this.box(calls[i], calls[i + 1] - calls[i + 4], calls[i + 5]));
        }
        for (const i of this.laneHeight >= 12 ? visible : []) {
            const box = this.box(calls[i], calls[i + 1] - calls[i + 4], calls[i + 4] + calls[i + 2]);
            this.label(box, labels[calls[i + 3]], 2 * calls[i + 5] > calls[i + 2] ? ink : 'white');
        }
    }

    /**
     * Draws at most `most`, and returns how many are in view.
     * @param {number} most
     */
    messages(most) {
        const {context, drawing: {messages}} = this;
        context.strokeStyle = context.fillStyle = colour('ink');
        context.lineWidth = 0.8;
        context.globalAlpha = 0.7;
        let inView = 0;
        for (let i = 0; i < messages.length; i += 4) {
            const [from, to, sent, received] =
                [messages[i], messages[i + 1], messages[i + 2], messages[i + 2] + messages[i + 3]];
            const [begin, length] = [Math.min(sent, received), Math.abs(messages[i + 3])];
            if (!this.isVisible(from, begin, length) && !this.isVisible(to, begin, length)) continue;
            if (++inView > most) continue;
            const [x0, y0, x1, y1] =
                [this.view.x(sent), this.view.y(from + 0.5), this.view.x(received), this.view.y(to + 0.5)];
            const angle = Math.atan2(y1 - y0, x1 - x0);
            const head = Math.min(8, this.laneHeight / 2);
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
        context.globalAlpha = 1;
        return inView;
    }

    /** Along the foot of the lanes. Where it changes lanes too often, the links between them would hide the rest. */
    path() {
        const {context, drawing: {path}} = this;
        const visible = [];
        for (let i = 0; i < path.length; i += 3) {
            if (path[i + 1] <= this.end && path[i + 1] + path[i + 2] >= this.begin) visible.push(i);
        }
        const linked = visible.length * 8 < this.view.width;
        context.fillStyle = colour('path');
        /** @param {number} i */
        const level = (i) => this.view.y(path[i] + 0.78) - 1.5;
        for (const i of visible.filter((each) => path[each] >= 0)) {
            const [left, , width] = this.box(path[i], path[i + 1], path[i + 2]);
            context.fillRect(left, level(i), width, 3);
            if (linked && i > 0 && path[i - 3] >= 0)
                context.fillRect(left - 0.5, level(i) + 1.5, 1, level(i - 3) - level(i));
        }
    }

    /** @param {Finding} finding */
    highlight({lane, begin, end}) {
        const [left, top, width, height] = this.box(lane, begin, end - begin);
        this.context.strokeStyle = colour('ink');
        this.context.lineWidth = 2;
        this.context.strokeRect(left, top, width, height);
    }
}
