// Finds the item at a place in the timeline.
/* global firstWhere */
/* exported itemAt */
'use strict';

/** @param {number[]} line @param {number} x @param {number} y */
function distanceFromLine([x0, y0, x1, y1], x, y) {
    const [dx, dy] = [x1 - x0, y1 - y0];
    const along = Math.max(0, Math.min(1, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1)));
    return Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
}

/** @param {Layout} layout @param {number} lane @param {number} time @param {number} y */
function regionAt(layout, lane, time, y) {
    const {run} = layout;
    const inside = run.regions.around(lane, time, time).filter((region) => {
        const [top, height] = layout.regionStrip(lane, run.regions.depth[region]);
        return y >= top && y < top + height;
    });
    return run.item('region', inside[inside.length - 1]);
}

/** @param {Layout} layout @param {Item[]} arrows Those that are drawn. @param {number} x @param {number} y */
function itemAt(layout, arrows, x, y) {
    const {run, run: {calls}} = layout;
    if (x < 0 || x > layout.width || y < 0 || y >= layout.height) return null;
    const distances = arrows.map((arrow) => distanceFromLine(layout.line(arrow), x, y));
    const closest = Math.min(...distances);
    if (closest <= 3) return arrows[distances.lastIndexOf(closest)];

    const [lane, time] = [Math.floor(layout.state.top + y / layout.rowHeight), layout.time(x)];
    if (lane >= run.lanesShown) return null;
    if (layout.regionRows > 0 && y < layout.callStrip(lane)[0]) return regionAt(layout, lane, time, y);
    // A call that is one pixel wide is hard to hit.
    const reach = layout.isCrowded(lane) ? 0 : 2 / layout.scale;
    const call = run.item('call', calls.nearest(lane, time));
    if (call && call.begin - reach <= time && time <= call.end + reach) return call;

    const [first, last] = [calls.starts[lane], calls.starts[lane + 1]];
    const next = firstWhere(first, last, (i) => calls.begin[i] > time);
    const [begin, end] = [next > first ? calls.reach[next - 1] : run.begin, next < last ? calls.begin[next] : run.end];
    return run.hasHole(begin, end) ? null : run.stretch(lane, begin, end);
}
