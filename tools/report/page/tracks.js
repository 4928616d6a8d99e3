// The tracks below the lanes: counters and memory, as the range over all ranks, with a line for the selected one.
/* global bytesLabel, colour, firstWhere */
/* exported describeTrack, paintTracks */
'use strict';

/** @param {Track} track @param {number} value */
function trackLabel(track, value) {
    return track.unit === 'bytes' ? bytesLabel(value) : value.toLocaleString('en-US', {maximumSignificantDigits: 7});
}

/**
 * Widens `lows` and `highs` by the values that a series has in each column of pixels. A value holds until the next.
 * @param {Layout} layout @param {Series} series @param {Float64Array} lows @param {Float64Array} highs
 */
function coverSeries(layout, {times, values}, lows, highs) {
    const columnsPerTick = layout.scale * lows.length / layout.width;
    const {from, to} = layout.state;
    for (let i = Math.max(0, firstWhere(0, times.length, (n) => times[n] > from) - 1); times[i] <= to; ++i) {
        const value = values[i];
        const last =
            Math.min(lows.length - 1, i + 1 < times.length ? (times[i + 1] - from) * columnsPerTick : Infinity);
        for (let x = Math.max(0, Math.floor((times[i] - from) * columnsPerTick)); x <= last; ++x) {
            if (value < lows[x]) lows[x] = value;
            if (value > highs[x]) highs[x] = value;
        }
    }
}

/** @param {Layout} layout @param {Series[]} all */
function rangeOf(layout, all) {
    const columns = Math.ceil(layout.width / (all.length > 256 ? 8 : 1));
    const [lows, highs] = [Infinity, -Infinity].map((start) => new Float64Array(columns).fill(start));
    for (const series of all) coverSeries(layout, series, lows, highs);
    return {lows, highs};
}

/** @param {CanvasRenderingContext2D} context @param {Layout} layout */
function paintTracks(context, layout) {
    const {run, width, trackHeight, state: {selected}} = layout;
    run.tracks.forEach((track, index) => {
        const top = layout.height + layout.axisHeight + index * trackHeight;
        const line = track.series.find(({lane}) => selected && lane === selected.lane) || track.series[0];
        const all = rangeOf(layout, track.series);
        const [least, most] = [Math.min(0, ...all.lows), Math.max(0, ...all.highs)];
        /** @param {number} value */
        const y = (value) => top + trackHeight - 5 - (trackHeight - 22) * (value - least) / (most - least || 1);
        context.fillStyle = colour('rule');
        context.fillRect(0, Math.round(y(least)), width, 1);
        for (const {lows, highs, ink} of [{...all, ink: 'polls'}, {...rangeOf(layout, [line]), ink: 'edge'}]) {
            const step = width / lows.length;
            context.fillStyle = colour(ink);
            lows.forEach((low, x) => {
                if (low <= highs[x]) context.fillRect(x * step, y(highs[x]) - 0.75, step, y(low) - y(highs[x]) + 1.5);
            });
        }
        context.fillStyle = colour('ink');
        const others = track.series.length > 1 ? ', and the range of all ranks' : '';
        const grain = track.grain * layout.scale > 2 ? `. Only the extremes of each ${run.duration(track.grain)}` : '';
        context.fillText(`${track.name}: ${run.laneName(line.lane)}${others}${grain}`, 0, top + 7);
        context.textAlign = 'right';
        for (const value of new Set([least, most]))
            context.fillText(trackLabel(track, value), -6, y(value), layout.left - 6);
        context.textAlign = 'left';
    });
}

/**
 * The values at a place below the time axis.
 * @param {Layout} layout @param {number} x @param {number} y
 */
function describeTrack(layout, x, y) {
    const most = 8;
    const track = layout.run.tracks[Math.floor((y - layout.height - layout.axisHeight) / layout.trackHeight)];
    if (!track) return '';
    const lines = track.series
                      .map(({lane, times, values}) => {
                          const next = firstWhere(0, times.length, (i) => times[i] > layout.time(x));
                          return {lane, value: values[next - 1]};
                      })
                      .filter(({value}) => value !== undefined);
    if (lines.length > most) lines.sort((a, b) => b.value - a.value);
    return [
        track.name + (lines.length > most ? `, the ${most} largest` : ''),
        ...lines.slice(0, most).map(({lane, value}) => `${layout.run.laneName(lane)}: ${trackLabel(track, value)}`),
    ].join('\n');
}
