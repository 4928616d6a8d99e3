// The keys of the timeline. They act while it has the focus, so that the rest of the page scrolls as usual.
/* exported addKeyboard */
'use strict';

/** @param {Viewer} viewer @param {Timeline} timeline @param {Search} search */
function addKeyboard(viewer, timeline, search) {
    const {run} = viewer;
    /** @param {Item | null | undefined} item */
    const reveal = (item) => item && viewer.move(viewer.revealed(item));
    /** @param {number} part Of the view. */
    const pan = (part) => {
        const {from, to} = viewer.state;
        viewer.move({from: from + part * (to - from), to: to + part * (to - from)});
    };
    /** The selection if it is in view, or else the middle of the first row. */
    const cursor = () => {
        const {selected, from, to, top} = viewer.state;
        if (!selected || selected.end < from || selected.begin > to)
            return {lane: Math.min(Math.ceil(top), run.lanesShown - 1), time: (from + to) / 2, item: null};
        const time = (Math.max(from, selected.begin) + Math.min(to, selected.end)) / 2;
        return {lane: selected.lane, time, item: selected};
    };
    /** @param {number} factor */
    const zoom = (factor) => {
        const {from, to} = viewer.state;
        viewer.move(viewer.zoomed(factor, (cursor().time - from) / (to - from)));
    };
    /** @param {number} factor */
    const zoomRows = (factor) => {
        const {top, bottom} = viewer.state;
        const {lane, item} = cursor();
        viewer.move(viewer.zoomedRows(factor, item ? (run.rowOf(lane) + 0.5 - top) / (bottom - top) : 0.5));
    };
    /** @param {number} step */
    const along = (step) => {
        const {lane, time, item} = cursor();
        if (!item || (item.kind !== 'call' && item.kind !== 'region'))
            return reveal(run.item('call', run.calls.nearest(lane, time)));
        const next = run.item(item.kind, item.index + step);
        if (next && next.lane === lane) reveal(next);
    };
    /** @param {number} step */
    const across = (step) => {
        const {lane, time, item} = cursor();
        for (let next = run.rowOf(lane) + (item ? step : 0); next >= 0 && next < run.lanesShown; next += step) {
            const call = run.item('call', run.calls.nearest(next, time));
            if (call) return reveal(call);
        }
    };
    /** @param {'partner' | 'origin'} which */
    const follow = (which) => {
        const {selected} = viewer.state;
        reveal(selected && run.causes(selected).map((cause) => cause[which]).find(Boolean));
    };

    /** @type {Record<string, () => unknown>} */
    const actions = {
        'ArrowLeft': () => pan(-0.2),
        'ArrowRight': () => pan(0.2),
        'ArrowUp': () => across(-1),
        'ArrowDown': () => across(1),
        '+': () => zoom(0.5),
        '=': () => zoom(0.5),
        '-': () => zoom(2),
        ']': () => zoomRows(0.5),
        '[': () => zoomRows(2),
        ',': () => along(-1),
        '.': () => along(1),
        'f': () => viewer.state.selected && viewer.go(viewer.fitted(viewer.state.selected)),
        'p': () => follow('partner'),
        'o': () => follow('origin'),
        'n': () => search.step(1),
        'N': () => search.step(-1),
        '/': () => d3.select('#find-text').node().focus(),
        '0': () => viewer.go(viewer.opening),
        'Escape': () => viewer.go({selected: null}),
    };
    timeline.canvas.addEventListener('keydown', (event) => {
        // Many keyboards need AltGr for brackets, and Windows reports it as Ctrl with Alt.
        if (event.ctrlKey !== event.altKey || event.metaKey || !(event.key in actions)) return;
        event.preventDefault();
        actions[event.key]();
    });
}
