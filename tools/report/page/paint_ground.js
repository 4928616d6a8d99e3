// Paints, pixel by pixel, what lies under the bars: the samples, and the aggregates of calls that are too many to draw.
/* global Activity, Shares, colour */
/* exported GroundPainter */
'use strict';

/** @param {string} name @returns {number} As a pixel of ImageData. */
function pixelOf(name) {
    const {r, g, b} = d3.rgb(colour(name));
    return new Int32Array(Uint8Array.of(r, g, b, 255).buffer)[0];
}

/**
 * Mixes two pixels. It does two of their bytes in each multiplication.
 * @param {number} under @param {number} over @param {number} share
 */
function mixed(under, over, share) {
    const part = share >= 1 ? 256 : (share * 256) | 0;
    const even = Math.imul(under & 0xff00ff, 256 - part) + Math.imul(over & 0xff00ff, part);
    const odd = Math.imul((under >> 8) & 0xff00ff, 256 - part) + Math.imul((over >> 8) & 0xff00ff, part);
    return ((even >> 8) & 0xff00ff) | (odd & 0xff00ff00);
}

class GroundPainter {
    /** @param {Run} run */
    constructor(run) {
        const {samples, overview: {names, hottest}} = run;
        this.run = run;
        this.plain = pixelOf('computation');
        this.mpi = pixelOf('mpi');
        this.waiting = pixelOf('waiting');
        const states = ['computation', 'descheduled', 'sleep', 'io'].map(pixelOf);
        const functions = new Map(hottest.map((name, i) => [names.indexOf(name), pixelOf(`function-${i}`)]));
        this.sampleColours = Int32Array.from(
            samples.activity,
            (activity, i) =>
                (activity === Activity.computation && functions.get(samples.function [i])) || states[activity]);
        this.buffer = document.createElement('canvas');
        this.image = new ImageData(1, 1);
        this.pixels = new Int32Array(0);
        this.ground = new Int32Array(0);
    }

    /**
     * Returns whether it has drawn aggregates.
     * @param {CanvasRenderingContext2D} context @param {Layout} layout
     */
    paint(context, layout) {
        const {width, height} = layout;
        if (this.image.width !== width || this.image.height !== height) {
            Object.assign(this.buffer, {width, height});
            this.image = new ImageData(width, height);
            this.pixels = new Int32Array(this.image.data.buffer);
            this.ground = new Int32Array(width);
        }
        this.pixels.fill(-1);
        const shares = new Shares(layout);
        let hasAggregates = shares.hasHoles || !layout.hasBars;
        for (let lane = layout.firstRow; layout.hasBars && lane < layout.endLane; ++lane)
            hasAggregates = this.paintLane(layout, shares, lane) || hasAggregates;
        if (!layout.hasBars) this.paintShaded(layout, shares);
        if (shares.hasHoles) this.hatch(shares.isHole, height);
        /** @type {CanvasRenderingContext2D} */ (this.buffer.getContext('2d')).putImageData(this.image, 0, 0);
        context.imageSmoothingEnabled = false;
        context.drawImage(this.buffer, 0, 0);
        return hasAggregates;
    }

    /**
     * Fills `ground` from the lane's samples, those inside calls or those outside.
     * @param {Layout} layout @param {number} lane @param {boolean} inCalls
     * @param {boolean} isExact A sample then tells only of the time between the two calls around it.
     */
    sample(layout, lane, inCalls, isExact) {
        const {ground, sampleColours, run: {samples, calls}} = this;
        const [first, end] = samples.range(lane, layout.state.from, layout.state.to);
        const [laneFirst, laneEnd] = [samples.starts[lane], samples.starts[lane + 1]];
        ground.fill(inCalls ? -1 : this.plain);
        for (let i = Math.max(laneFirst, first - 1); i < Math.min(laneEnd, end + 1); ++i) {
            if (Boolean(samples.isInCall[i]) !== inCalls) continue;
            if (inCalls && samples.activity[i] !== Activity.descheduled) continue;
            let [from, to] = [samples.begin[i], samples.end[i]];
            const next = samples.next[i];
            if (isExact && next > calls.starts[lane]) from = Math.max(from, calls.begin[next - 1]);
            if (isExact && next < calls.starts[lane + 1]) to = Math.min(to, calls.begin[next]);
            if (isExact && inCalls) to = Math.min(to, calls.reach[next - 1]);
            ground.fill(
                sampleColours[i], Math.max(0, Math.round(layout.x(from))), Math.max(0, Math.round(layout.x(to))));
        }
    }

    /** @param {number} top @param {number} bottom */
    copyGround(top, bottom) {
        const {ground, pixels, image} = this;
        for (let y = Math.max(0, top); y < Math.min(image.height, bottom); ++y) pixels.set(ground, y * ground.length);
    }

    /**
     * An aggregate is a striped column as high as its share, which no call looks like.
     * @param {Layout} layout @param {Shares} shares @param {number} lane
     */
    paintLane(layout, shares, lane) {
        const {pixels, ground} = this;
        const [top, height] = layout.callStrip(lane);
        const bottom = top + height;
        const isCrowded = layout.isCrowded(lane);
        this.sample(layout, lane, true, !isCrowded);
        this.copyGround(bottom, bottom + Math.min(3, layout.gap));
        this.sample(layout, lane, false, !isCrowded);
        this.copyGround(top, bottom);
        if (!isCrowded && !shares.hasHoles) return false;

        shares.measure(lane, lane + 1);
        const {mpi, waiting, isHole} = shares;
        for (let y = Math.max(0, top); y < Math.min(layout.height, bottom); ++y) {
            const level = (bottom - y - 0.5) / height;
            const strength = (bottom - y) % 3 === 0 ? 0.35 : 1;
            for (let x = 0; x < ground.length; ++x) {
                if ((!isCrowded && !isHole[x]) || (mpi[x] < level && waiting[x] < level)) continue;
                pixels[y * ground.length + x] = mixed(-1, waiting[x] >= level ? this.waiting : this.mpi, strength);
            }
        }
        return true;
    }

    /**
     * For rows that are too low for bars. Several lanes may share a row of pixels.
     * @param {Layout} layout @param {Shares} shares
     */
    paintShaded(layout, shares) {
        const {ground} = this;
        const {mpi, waiting} = shares;
        for (let lane = layout.firstRow, end = lane; lane < layout.endLane; lane = end) {
            const top = Math.floor(layout.y(lane));
            while (++end < layout.endLane && Math.floor(layout.y(end)) === top) continue;
            shares.measure(lane, end);
            if (end === lane + 1) {
                this.sample(layout, lane, false, !layout.isCrowded(lane));
            } else {
                ground.fill(this.plain);
            }
            for (let x = 0; x < ground.length; ++x) {
                const inMpi = Math.max(mpi[x], waiting[x]);
                if (inMpi > 0) ground[x] = mixed(ground[x], mixed(this.mpi, this.waiting, waiting[x] / inMpi), inMpi);
            }
            this.copyGround(top, Math.max(top + 1, Math.floor(layout.y(end))));
        }
    }

    /** @param {Uint8Array} isHole @param {number} height */
    hatch(isHole, height) {
        const spacing = 9;
        const {pixels} = this;
        const ink = pixelOf('faint');
        for (let y = 0; y < height; ++y) {
            for (let x = spacing - 1 - y % spacing; x < isHole.length; x += spacing) {
                if (isHole[x]) pixels[y * isHole.length + x] = mixed(pixels[y * isHole.length + x], ink, 0.45);
            }
        }
    }
}
