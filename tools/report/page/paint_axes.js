// Paints the names of the rows and the time axis. They share the canvas with the lanes, so printing scales all alike.
/* global colour */
/* exported paintAxes */
'use strict';

/** @param {CanvasRenderingContext2D} context @param {Layout} layout */
function paintAxes(context, layout) {
    const {run, state, width, height} = layout;
    context.fillStyle = colour('ink');
    context.textAlign = 'right';
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(14 / layout.rowHeight)));
    for (let row = Math.ceil(layout.firstRow / step) * step; row < layout.endRow; row += step) {
        const y = layout.middle(row);
        const name = row < run.lanesShown ? run.laneName(row) : 'other ranks';
        if (y >= 0 && y <= height) context.fillText(name, -6, Math.max(6, y), layout.left - 6);
    }

    const seconds = d3.scaleLinear([run.seconds(state.from), run.seconds(state.to)], [0, width]);
    const count = Math.max(2, width / 130);
    const format = seconds.tickFormat(count, 'f');
    context.textAlign = 'center';
    for (const tick of seconds.ticks(count)) {
        const [x, text] = [Math.round(seconds(tick)), `${format(tick)} s`];
        context.fillRect(x, height, 1, 5);
        if (x + context.measureText(text).width / 2 <= width) context.fillText(text, x, height + 13);
    }
    context.textAlign = 'left';
}
