// The top of the page: how the job has ended, and the findings, with their links into the timeline.
/* global linkTo */
/* exported linkSummary, showSummary */
'use strict';

/** @param {Summary} summary */
function showSummary(summary) {
    document.title = `${summary.path} - Commtrail report`;
    d3.select('#path').text(summary.path);
    d3.select('#headline').text(summary.headline);
    d3.select('#status').property('hidden', !summary.status);
    if (summary.status) d3.select('#status-text').text(summary.status.text.trimEnd());
    for (const warning of summary.warnings) d3.select('#warnings').append('li').text(warning);
    for (const {text} of summary.findings) d3.select('#findings').append('li').append('a').text(text);
    d3.select('#no-findings').property('hidden', summary.findings.length > 0).text(summary.verdict);
}

/**
 * The view of a finding's longest instance. It selects the call or the stretch that holds that instance.
 * @param {Viewer} viewer @param {Finding} finding @returns {Partial<State>}
 */
function findingView(viewer, {lane, culprit, begin, end}) {
    const {run} = viewer;
    if (lane < 0) return {...viewer.opening};
    const around = run.calls.around(lane, end - 1, end);
    const call = run.item('call', around[0]);
    const isInCall =
        call && (call.begin <= begin || run.waits.of(call.index).some((wait) => run.waits.begin[wait] <= begin));
    const margin = Math.max(10, (end - begin) * 0.6);
    return {
        selected: isInCall ? call : null,
        from: begin - margin,
        to: end + margin,
        ...viewer.rowsFor([lane, culprit])
    };
}

/** @param {Viewer} viewer @param {number[]} blamed Ranks. */
function linkLastCalls(viewer, blamed) {
    const most = 8;
    const {run, run: {calls}} = viewer;
    const shown =
        d3.range(run.lanesShown).filter((/** @type {number} */ lane) => calls.starts[lane + 1] > calls.starts[lane]);
    const suspects = blamed.map((rank) => run.laneOfRank.get(rank)).filter((lane) => shown.includes(lane));
    for (const lane of [...new Set([...suspects, ...shown])].slice(0, most)) {
        const call = /** @type {Item} */ (run.item('call', calls.starts[lane + 1] - 1));
        const margin = Math.max(10, (run.end - call.begin) * 0.3);
        const view = () =>
            ({selected: call, from: call.begin - margin, to: run.end, ...viewer.rowsFor([lane]), section: 'timeline'});
        linkTo(d3.select('#last-calls').append('a').text(run.laneName(lane)), viewer, view);
    }
}

/** @param {Summary} summary @param {Viewer} viewer */
function linkSummary(summary, viewer) {
    if (summary.status) linkLastCalls(viewer, summary.status.ranks);
    const views = summary.findings.map(
        (finding, i) => () => ({...findingView(viewer, finding), find: '', finding: i + 1, section: 'timeline'}));
    const links = d3.selectAll('#findings a');
    links.nodes().forEach((/** @type {Element} */ link, /** @type {number} */ i) => {
        linkTo(d3.select(link), viewer, views[i]).attr('href', `#finding=${i + 1}`);
    });
    viewer.listeners.push(() => {
        links.attr(
            'aria-current', (/** @type {any} */ _, /** @type {number} */ i) => i + 1 === viewer.state.finding || null);
    });

    // An address that names only a finding stands for its view.
    const followFinding = () => {
        const view = /^#finding[=-]\d+$/.test(location.hash) && views[viewer.state.finding - 1];
        if (view) viewer.set({...viewer.state, ...view()});
    };
    window.addEventListener('popstate', followFinding);
    return followFinding;
}
